#include "kernels.h"
#include "peers.h"

/* A tile's first element stands for all of it. */
static void spawn_column(const Matrix *a, int k) {
    int count = tile_count(a), side = a->side, ld = tile_leading(a);
    double *pivot = tile_at(a, k, k);
#pragma omp task depend(inout : pivot[0])
    tile_potrf(tile_rows(a, k), pivot, ld);
    for (int i = k + 1; i < count; i++) {
        double *below = tile_at(a, i, k);
#pragma omp task depend(in : pivot[0]) depend(inout : below[0])
        tile_trsm(side, tile_rows(a, i), pivot, ld, below, ld);
    }
    for (int i = k + 1; i < count; i++) {
        double *left = tile_at(a, i, k), *diagonal = tile_at(a, i, i);
        for (int j = k + 1; j < i; j++) {
            double *above = tile_at(a, j, k), *target = tile_at(a, i, j);
#pragma omp task depend(in : left[0], above[0]) depend(inout : target[0])
            tile_gemm(side, tile_rows(a, i), left, ld, above, ld, target, ld);
        }
#pragma omp task depend(in : left[0]) depend(inout : diagonal[0])
        tile_syrk(side, tile_rows(a, i), left, ld, diagonal, ld);
    }
}

static void spawn_columns(const Matrix *a) {
    for (int k = 0; k < tile_count(a); k++)
        spawn_column(a, k);
}

void factor_with_openmp(const Matrix *a) {
#pragma omp parallel
#pragma omp single
    spawn_columns(a);
}

/* Outside a team, each task is a call. */
void factor_serially(const Matrix *a) {
    spawn_columns(a);
}
