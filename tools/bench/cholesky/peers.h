/* The example's graph on other runtimes, with its kernels and in its order. */
#ifndef BENCH_CHOLESKY_PEERS_H
#define BENCH_CHOLESKY_PEERS_H

#include "matrix.h"

void factor_serially(const Matrix *a);
void factor_with_openmp(const Matrix *a);

/* Returns how many workers it has, which its build may limit. They start asleep. */
int open_starpu(int workers);
void close_starpu(void);
void wake_starpu(void *unused);
void pause_starpu(void *unused);

/* Starts it anew if it has another number of workers. It must be awake, and have no tiles. */
void resize_starpu(int workers);

/* StarPU has the tiles from the first call to the last. Only the second is timed. */
void register_tiles(const Matrix *a);
void factor_with_starpu(const Matrix *a);
void unregister_tiles(void);

#endif
