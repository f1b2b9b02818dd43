/* One cell, and one step of it. */
#ifndef NEURON_MODEL_H
#define NEURON_MODEL_H

#include <ceria/task.h>

CE_TASK_HEADER;

/* Cells come in blocks, each with compressed rows of its own, so that a block is a slice of every buffer. */
enum { BLOCK = 256 };

typedef enum Phase { RESTING, IGNITING, OVERSHOOTING, COOLING } Phase;

typedef struct Cell {
    float potential;
    int32_t energy;
    uint8_t phase, is_receptor;
    uint8_t activity; /* in tenths, so that equal activities compare equal */
} Cell;

/* What a cell shows to its listeners: its signal in the lowest bit, and its activity above that. */
typedef uint8_t Output;

/* The cells that one listens to, and how closely. */
typedef struct Row {
    CE_GLOBAL const uint32_t *sources;
    CE_GLOBAL float *weights;
    int length;
} Row;

typedef struct Heard {
    float input, weight;         /* the sums of w s, and of w */
    int least, most, activities; /* of the sources' activities; the last is their sum */
} Heard;

static inline Heard listen_to(const SchedTask *s, Row row, CE_GLOBAL const Output *outputs) {
    Heard heard = {0, 0, 10, 0, 0};
    for (int j = 0; j < row.length; j++) {
        int output = ce_gather(s, &outputs[row.sources[j]]), activity = output >> 1;
        heard.input += row.weights[j] * (float)(output & 1);
        heard.weight += row.weights[j];
        heard.least = activity < heard.least ? activity : heard.least;
        heard.most = activity > heard.most ? activity : heard.most;
        heard.activities += activity;
    }
    return heard;
}

/* The row's new sum is known beforehand, so one pass both adds and rescales. */
static inline void learn(const SchedTask *s, Row row, CE_GLOBAL const Output *outputs, Heard heard,
                         int activity) {
    float gain = 0.01F * (float)(10 - activity) / (float)(heard.most - heard.least);
    float growth = gain * (float)(heard.activities - row.length * heard.least);
    float scale = 1 / (heard.weight + growth);
    for (int j = 0; j < row.length; j++) {
        float added = gain * (float)((ce_gather(s, &outputs[row.sources[j]]) >> 1) - heard.least);
        float weight = (row.weights[j] + added) * scale;
        row.weights[j] = weight > 1e-20F ? weight : 1e-20F; /* subnormal numbers are slow on some CPUs */
    }
}

static inline void rest(const SchedTask *s, Cell *cell, Row row, CE_GLOBAL const Output *outputs) {
    Heard heard = listen_to(s, row, outputs);
    cell->potential = (cell->potential + (heard.input + (float)cell->is_receptor)) / 2;
    if (cell->potential > 0.5F && cell->energy > 1) {
        cell->energy--;
        cell->phase = IGNITING;
    } else {
        cell->energy++;
        if (heard.most > heard.least)
            learn(s, row, outputs, heard, cell->activity);
    }
}

/* `outputs` are those of all cells, from the step before. */
static inline Output step_cell(const SchedTask *s, CE_GLOBAL Cell *stored, Row row,
                               CE_GLOBAL const Output *outputs) {
    Cell cell = *stored;
    if (cell.phase == RESTING) {
        rest(s, &cell, row, outputs);
    } else if (cell.phase == IGNITING) {
        cell.potential *= 1.75F;
        cell.phase = cell.potential > 1 ? OVERSHOOTING : IGNITING;
    } else if (cell.phase == OVERSHOOTING) {
        cell.potential = (cell.potential - 0.5F) / 2;
        cell.phase = cell.potential < -0.25F ? COOLING : OVERSHOOTING;
    } else {
        cell.potential = 0.75F * (cell.potential + 0.1F);
        cell.phase = cell.potential > 0 ? RESTING : COOLING;
        cell.energy += cell.phase == COOLING;
    }
    int signal = cell.potential > 0.5F;
    cell.activity += signal ? cell.activity < 10 : -(cell.activity > 0);
    *stored = cell;
    return (Output)(cell.activity << 1 | signal);
}

/* Row x of a block. */
static inline Row row_of(CE_GLOBAL const uint32_t *starts, CE_GLOBAL const uint32_t *sources,
                         CE_GLOBAL float *weights, int64_t x) {
    Row row = {sources + starts[x], weights + starts[x], (int)(starts[x + 1] - starts[x])};
    return row;
}

#endif
