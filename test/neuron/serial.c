#include "serial.h"

#include "expect.h"

void read_network(const Network *network, Plain *cells) {
    EXPECT_OK(acquire_network(network, CE_READ));
    const Output *outputs = outputs_of(network, network->steps - 1);
    for (size_t i = 0; i < network->count; i++) {
        const Cell *cell = (const Cell *)network->cells.data + i;
        const uint32_t *start = (const uint32_t *)network->starts.data + i + i / BLOCK;
        size_t first = i / BLOCK * network->weights.bytes / sizeof(float) + start[0];
        cells[i] = (Plain){cell->potential,
                           (outputs[i] >> 1) / 10.0,
                           outputs[i] & 1,
                           .energy = cell->energy,
                           .phase = cell->phase,
                           .links = (int)(start[1] - start[0]),
                           .is_receptor = cell->is_receptor};
        for (int j = 0; j < cells[i].links && j < MOST_LINKS; j++) {
            cells[i].source[j] = ((const uint32_t *)network->sources.data)[first + j];
            cells[i].w[j] = ((const float *)network->weights.data)[first + j];
        }
    }
    release_network(network);
}

static bool exceeds(Plain *cell, double value, double threshold) {
    cell->is_close_call |= fabs(value - threshold) < 1e-6;
    return value > threshold;
}

static void learn_plainly(Plain *cell, const Plain *before) {
    double least = 1, most = 0, sum = 0;
    for (int j = 0; j < cell->links; j++) {
        least = fmin(least, before[cell->source[j]].a);
        most = fmax(most, before[cell->source[j]].a);
    }
    if (most - least < 0.05)
        return;
    for (int j = 0; j < cell->links; j++) {
        cell->w[j] += 0.1 * (1 - cell->a) * (before[cell->source[j]].a - least) / (most - least);
        sum += cell->w[j];
    }
    for (int j = 0; j < cell->links; j++)
        cell->w[j] /= sum;
}

static void step_plainly(Plain *cell, const Plain *before) {
    double input = cell->is_receptor;
    for (int j = 0; j < cell->links; j++)
        input += cell->w[j] * before[cell->source[j]].s;
    switch (cell->phase) {
    case RESTING:
        cell->v = (cell->v + input) / 2;
        if (exceeds(cell, cell->v, 0.5) && cell->energy > 1) {
            cell->energy--;
            cell->phase = IGNITING;
        } else {
            cell->energy++;
            learn_plainly(cell, before);
        }
        break;
    case IGNITING:
        cell->v *= 1.75;
        if (exceeds(cell, cell->v, 1))
            cell->phase = OVERSHOOTING;
        break;
    case OVERSHOOTING:
        cell->v = (cell->v - 0.5) / 2;
        if (exceeds(cell, -0.25, cell->v))
            cell->phase = COOLING;
        break;
    default:
        cell->v = 0.75 * (cell->v + 0.1);
        if (exceeds(cell, cell->v, 0))
            cell->phase = RESTING;
        else
            cell->energy++;
    }
    cell->s = exceeds(cell, cell->v, 0.5);
    cell->a = fmin(1, fmax(0, cell->a + (cell->s > 0 ? 0.1 : -0.1)));
}

uint32_t step_serially(size_t count, const Plain *before, Plain *after) {
    uint32_t spikes = 0;
    for (size_t i = 0; i < count; i++) {
        after[i] = before[i];
        after[i].is_close_call = false;
        step_plainly(&after[i], before);
        spikes += after[i].s > 0;
    }
    return spikes;
}
