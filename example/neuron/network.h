/* A spiking network on a sparse graph. */
#ifndef NEURON_NETWORK_H
#define NEURON_NETWORK_H

#include "grid.h"

#include <ceria/ceria.h>

enum { LEAST_CELLS = 4, MOST_CELLS = 100000000, HISTORY = 64, TALLIED_STEPS = 16 * HISTORY };

/* `bytes` for each block of cells. */
typedef struct Blocks {
    void *data;
    size_t bytes;
} Blocks;

/* Cells are numbered in the grid's order, so neighbours are near in memory. Silent cells without neighbours
 * fill the last block. The memory is the manager's. */
typedef struct Network {
    TaskManager *tm;
    size_t count, blocks;
    int64_t steps; /* spawned so far */
    Spot *spots;
    /* The state, which stays on the device: the host must acquire it. */
    Blocks cells;
    Blocks starts, sources, weights; /* a block's rows: BLOCK + 1 starts, and room for the most links */
    Output *history;                 /* a ring of the latest steps' outputs */
    /* These are run_network's. */
    uint32_t *tally;   /* of the spikes in each step since the last wait */
    ce_graph *round;   /* the steps once round the ring, */
    HTask round_count; /* and the task of that graph that counts their spikes */
} Network;

static inline size_t padded_count(const Network *network) {
    return network->blocks * BLOCK;
}

/* Step -1 has the outputs that the first step hears. */
static inline Output *outputs_of(const Network *network, int64_t step) {
    return network->history + (size_t)((step + HISTORY) % HISTORY) * padded_count(network);
}

/* Each of these declares an entry, of which the indices with one y get block y. */
void read_blocks(HTask t, size_t i, const Network *network, Blocks blocks);
void write_blocks(HTask t, size_t i, const Network *network, Blocks blocks);

/* ce_keep, ce_acquire and ce_release, for all the state. */
ce_status keep_network(const Network *network);
ce_status acquire_network(const Network *network, ce_access access);
void release_network(const Network *network);

ce_status build_network(TaskManager *tm, size_t count, uint64_t seed, Network *network);

/* A picture with a column for each step, and a row for each of some evenly spaced cells. */
typedef struct Raster {
    size_t width, height;
    uint8_t *pixels;
} Raster;

/* Runs the steps, and counts the cells that signal in each. `raster` may be NULL. */
ce_status run_network(Network *network, size_t steps, uint32_t *spikes, const Raster *raster);

#endif
