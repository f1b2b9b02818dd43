/* Where cells lie. Lengths are integers, so every backend finds the same neighbours. */
#ifndef NEURON_GRID_H
#define NEURON_GRID_H

#include "model.h"

CE_TASK_HEADER;

/* The ball's centre is at RADIUS on each axis. */
enum { RADIUS = 1 << 20 };

typedef struct Spot {
    int32_t x, y, z, reach;
} Spot;

/* A cube of bins, each wider than any reach. The spots are sorted by bin, with x varying fastest. */
enum { BIN_WIDTH, BINS_A_SIDE }; /* the parameters */

static inline int64_t squared(int64_t x, int64_t y, int64_t z) {
    return x * x + y * y + z * z;
}

#endif
