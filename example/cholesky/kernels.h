/* The four tile kernels on a CPU, through OpenBLAS, for any number of threads at once. Each changes its last
 * tile, which has `rows` rows. As in BLAS, each tile is followed by the distance between its columns. */
#ifndef CHOLESKY_KERNELS_H
#define CHOLESKY_KERNELS_H

/* A = L, where A was L L'. Returns 0, or the order of the first minor that is not positive. */
int tile_potrf(int rows, double *a, int lda);

/* A = A inverse(L') */
void tile_trsm(int side, int rows, const double *l, int ldl, double *a, int lda);

/* C -= A A', in the lower half */
void tile_syrk(int side, int rows, const double *a, int lda, double *c, int ldc);

/* C -= A B' */
void tile_gemm(int side, int rows, const double *a, int lda, const double *b, int ldb, double *c, int ldc);

#endif
