/* The four tile kernels on a CPU, through OpenBLAS, for any number of threads at once. Each changes its last
 * tile, which has `rows` rows in use and columns that are `side` apart. */
#ifndef CHOLESKY_KERNELS_H
#define CHOLESKY_KERNELS_H

/* A = L, where A was L L'. Returns 0, or the order of the first minor that is not positive. */
int tile_potrf(int side, int rows, double *a);

/* A = A inverse(L') */
void tile_trsm(int side, int rows, const double *l, double *a);

/* C -= A A', in the lower half */
void tile_syrk(int side, int rows, const double *a, double *c);

/* C -= A B' */
void tile_gemm(int side, int rows, const double *a, const double *b, double *c);

#endif
