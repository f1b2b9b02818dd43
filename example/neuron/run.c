/* Spawns a thousand steps for each wait, most of them as a recorded graph. The state stays where the steps
 * run, and only the counts return. */
#include "network.h"

#include <string.h>

CE_EXTERN_TASK(step);
CE_EXTERN_TASK(count_spikes);

static void spawn_step(const Network *network, int64_t step) {
    HTask t = ce_create_task(network->tm, CE_TASK(step));
    read_blocks(t, 0, network, network->starts);
    read_blocks(t, 1, network, network->sources);
    ce_set_input(t, 2, outputs_of(network, step - 1), padded_count(network));
    ce_gather_input(t, 2);
    write_blocks(t, 0, network, network->weights);
    write_blocks(t, 1, network, network->cells);
    write_blocks(t, 2, network, (Blocks){outputs_of(network, step), BLOCK});
    ce_overwrite(t, 2);
    ce_iterate(t, BLOCK, network->blocks, 1);
}

/* Some steps whose outputs follow one another in the ring. */
typedef struct Batch {
    const Output *outputs;
    size_t first, steps;
} Batch;

/* One launch for many steps, since on a GPU a small launch costs as much as a small step. Each declares all
 * the tally, so that it goes up once and comes down once. */
static HTask spawn_count(const Network *network, Batch batch) {
    HTask t = ce_create_task(network->tm, CE_TASK(count_spikes));
    ce_set_input(t, 0, batch.outputs, batch.steps * padded_count(network));
    ce_slice_input(t, 0,
                   (ce_slice){.stride_x = (int64_t)padded_count(network), .stride_y = BLOCK, .bytes = BLOCK});
    ce_set_output(t, 0, network->tally, TALLIED_STEPS * sizeof *network->tally);
    ce_set_param(t, 0, (int64_t)(batch.first % TALLIED_STEPS));
    ce_iterate(t, batch.steps, network->blocks, 1);
    return t;
}

/* Returns the task that counts. */
static HTask spawn_batch(const Network *network, Batch batch) {
    for (size_t i = 0; i < batch.steps; i++)
        spawn_step(network, network->steps + (int64_t)i);
    return spawn_count(network, batch);
}

/* One round of the ring is like the next, but for its place in the tally. */
static ce_status spawn_round(Network *network, Batch batch) {
    if (!network->round) {
        ce_status status = ce_begin_graph(network->tm);
        if (status != CE_OK)
            return status;
        network->round_count = spawn_batch(network, batch);
        if ((status = ce_end_graph(network->tm, &network->round)) != CE_OK)
            return status;
    }
    ce_set_param(network->round_count, 0, (int64_t)(batch.first % TALLIED_STEPS));
    return ce_spawn_graph(network->round);
}

enum { WIDTH, COLUMNS, CELLS, FIRST_COLUMN }; /* draw's parameters */

/* A host task: because it declares the outputs, they come to the host first. */
static int draw(SchedTask *s, void *rbuf, void *wbuf) {
    const Output *outputs = ce_get_input(s, rbuf, 0);
    uint8_t *pixels = ce_get_output(s, wbuf, 0);
    int64_t width = ce_get_param(s, WIDTH), height = ce_get_output_size(s, 0) / width;
    int64_t columns = ce_get_param(s, COLUMNS), padded = ce_get_input_size(s, 0) / columns;
    for (int64_t y = 0; y < height; y++) {
        const Output *cell = outputs + y * ce_get_param(s, CELLS) / height;
        for (int64_t x = 0; x < columns; x++)
            pixels[y * width + ce_get_param(s, FIRST_COLUMN) + x] = cell[x * padded] & 1 ? 0 : UINT8_MAX;
    }
    return 0;
}
CE_DEFINE_HOST_TASK(draw);

static void spawn_draw(const Network *network, Batch batch, const Raster *raster) {
    HTask t = ce_create_task(network->tm, CE_TASK(draw));
    ce_set_input(t, 0, batch.outputs, batch.steps * padded_count(network));
    ce_set_output(t, 0, raster->pixels, raster->width * raster->height);
    ce_set_param(t, CELLS, (int64_t)network->count);
    ce_set_param(t, FIRST_COLUMN, (int64_t)batch.first);
    ce_set_param(t, COLUMNS, (int64_t)batch.steps);
    ce_set_param(t, WIDTH, (int64_t)raster->width);
    ce_spawn(t);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static ce_status run_tallied(Network *network, size_t first, size_t end, const Raster *raster) {
    memset(network->tally, 0, TALLIED_STEPS * sizeof *network->tally);
    ce_status status = CE_OK;
    while (first < end && status == CE_OK) {
        size_t steps = smaller(end - first, (size_t)(HISTORY - network->steps % HISTORY));
        Batch batch = {outputs_of(network, network->steps), first, steps};
        if (steps == HISTORY)
            status = spawn_round(network, batch);
        else
            spawn_batch(network, batch);
        if (raster)
            spawn_draw(network, batch, raster);
        network->steps += (int64_t)steps;
        first += steps;
    }
    return status == CE_OK ? ce_wait_all(network->tm) : status;
}

ce_status run_network(Network *network, size_t steps, uint32_t *spikes, const Raster *raster) {
    if (!network->tally &&
        !(network->tally = ce_allocate(network->tm, TALLIED_STEPS * sizeof *network->tally)))
        return CE_ERR_MEMORY;
    for (size_t first = 0; first < steps; first += TALLIED_STEPS) {
        size_t count = smaller(steps - first, TALLIED_STEPS);
        ce_status status = run_tallied(network, first, first + count, raster);
        if (status != CE_OK)
            return status;
        memcpy(spikes + first, network->tally, count * sizeof *spikes);
    }
    return CE_OK;
}
