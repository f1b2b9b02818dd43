/* Spawns every step and then waits once. The state stays where the steps run, and only the counts return. */
#include "network.h"

#include <string.h>

CE_EXTERN_TASK(step);
CE_EXTERN_TASK(count_spikes);

static void spawn_step(Network *network) {
    HTask t = ce_create_task(network->tm, CE_TASK(step));
    read_blocks(t, 0, network, network->starts);
    read_blocks(t, 1, network, network->sources);
    ce_set_input(t, 2, outputs_of(network, network->steps - 1), padded_count(network));
    ce_gather_input(t, 2);
    write_blocks(t, 0, network, network->weights);
    write_blocks(t, 1, network, network->cells);
    write_blocks(t, 2, network, (Blocks){outputs_of(network, network->steps++), BLOCK});
    ce_overwrite(t, 2);
    ce_iterate(t, BLOCK, network->blocks, 1);
}

/* Some steps whose outputs follow one another in the ring. */
typedef struct Batch {
    const Output *outputs;
    size_t first, steps;
} Batch;

/* One launch for many steps, since on a GPU a small launch costs as much as a small step. Each declares all
 * the counts, so that they go up once and come down once. */
static void spawn_count(const Network *network, Batch batch, uint32_t *spikes, size_t all_steps) {
    HTask t = ce_create_task(network->tm, CE_TASK(count_spikes));
    ce_set_input(t, 0, batch.outputs, batch.steps * padded_count(network));
    ce_slice_input(t, 0,
                   (ce_slice){.stride_x = (int64_t)padded_count(network), .stride_y = BLOCK, .bytes = BLOCK});
    ce_slice count = ce_elements(sizeof *spikes);
    count.offset = (int64_t)(batch.first * sizeof *spikes);
    ce_set_output(t, 0, spikes, all_steps * sizeof *spikes);
    ce_slice_output(t, 0, count);
    ce_iterate(t, batch.steps, network->blocks, 1);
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

ce_status run_network(Network *network, size_t steps, uint32_t *spikes, const Raster *raster) {
    memset(spikes, 0, steps * sizeof *spikes);
    for (Batch batch = {0}; batch.first + batch.steps < steps;) {
        batch = (Batch){outputs_of(network, network->steps), batch.first + batch.steps, 0};
        do
            spawn_step(network);
        while (batch.first + ++batch.steps < steps && network->steps % HISTORY != 0);
        spawn_count(network, batch, spikes, steps);
        if (raster)
            spawn_draw(network, batch, raster);
    }
    return ce_wait_all(network->tm);
}
