/* The mixed graph: chains of wide launches, which suit a GPU, beside chains of long serial tasks, which suit
 * CPUs. Every task can run on either side, and each run starts and ends in host memory. */
#ifndef BENCH_GPU_MIXED_H
#define BENCH_GPU_MIXED_H

#include "cases.h"

enum { LINKS = 4, CHAINS = 20 };

typedef struct Chain {
    size_t words;
    uint32_t steps; /* in each link */
} Chain;

Chain chain_of(const Bench *bench, size_t number);

/* The same graph on StarPU. Returns its number of CPU workers, or 0 if it cannot run. */
int open_starpu(const Bench *bench, Entrant *entrant);
void check_and_close_starpu(void);

#endif
