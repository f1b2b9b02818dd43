/* The example's graph on other runtimes, with its kernels and in its order. */
#ifndef BENCH_CHOLESKY_PEERS_H
#define BENCH_CHOLESKY_PEERS_H

#include "matrix.h"

void factor_serially(const Matrix *a);
void factor_with_openmp(const Matrix *a);

/* StarPU has the tiles from the first call to the last. Only the second is timed. */
void register_tiles(const Matrix *a);
void factor_with_starpu(const Matrix *a);
void unregister_tiles(void);

#endif
