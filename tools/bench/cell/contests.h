/* The two workloads of bench_cell, each timed on several machines in turn. */
#ifndef BENCH_CELL_CONTESTS_H
#define BENCH_CELL_CONTESTS_H

#include "common/turns.h"

enum { MOST_MACHINES = 3 };

typedef struct Machine {
    const char *name;
    TaskManager *tm; /* NULL stands for memcpy, on as many threads as the host has SPEs */
} Machine;

typedef struct Contest {
    TaskManager *host; /* on `spe`: lends memory, and computes the expected picture */
    int rounds;
    size_t count;
    Machine machines[MOST_MACHINES]; /* the first is the one that the others are compared with */
} Contest;

/* Copies `bytes` with one index for each element, which is 4 bytes or a multiple. */
void time_copy(const Contest *contest, size_t bytes, size_t element_bytes, Timing timings[MOST_MACHINES]);

/* Filters a square picture with the tuned stages. */
void time_filter(const Contest *contest, size_t side, double cutoff, Timing timings[MOST_MACHINES]);

#endif
