/* One team for the whole solve, the example's two loops an iteration, and one barrier after each. */
#include "openmp.h"

#include <omp.h>

/* A reduction clause would need a second barrier to clear its sum. These take turns instead. */
typedef struct Sum {
    _Alignas(128) double value;
} Sum;

static double add_up(Sum sums[3], int turn, double own) {
#pragma omp atomic
    sums[turn % 3].value += own;
#pragma omp master
    sums[(turn + 1) % 3].value = 0;
#pragma omp barrier
    return sums[turn % 3].value;
}

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "fma", "default")))
#endif
static int
iterate(Sparse a, const double *b, double *restrict x, Workspace w, double limit, Sum *sums) {
    double *restrict r = w.r, *restrict p = w.p, *restrict q = w.q, own = 0, before = 1;
    int64_t rows = a.rows, thread = omp_get_thread_num(), threads = omp_get_num_threads();
    int first = (int)(rows * thread / threads), end = (int)(rows * (thread + 1) / threads), turn = 0;
#pragma omp simd reduction(+ : own)
    for (int row = first; row < end; row++) {
        x[row] = p[row] = q[row] = 0;
        r[row] = b[row];
        own += b[row] * b[row];
    }
    for (double rr; (rr = add_up(sums, turn++, own)) > limit; before = rr) {
        double beta = rr / before, pq = 0;
        for (int row = first; row < end; row++) {
            double sum = 0;
            for (int i = a.starts[row]; i < a.starts[row + 1]; i++)
                sum += a.values[i] * r[a.columns[i]];
            p[row] = r[row] + beta * p[row];
            q[row] = sum + beta * q[row];
            pq += p[row] * q[row];
        }
        double alpha = rr / add_up(sums, turn++, pq);
        own = 0;
#pragma omp simd reduction(+ : own)
        for (int row = first; row < end; row++) {
            x[row] += alpha * p[row];
            r[row] -= alpha * q[row];
            own += r[row] * r[row];
        }
    }
    return turn / 2;
}

int solve_with_openmp(const Sparse *a, const double *b, double *x, Workspace w, double tolerance) {
    Sum sums[3] = {{0}};
    int iterations = 0;
#pragma omp parallel reduction(max : iterations)
    iterations = iterate(*a, b, x, w, tolerance * tolerance, sums);
    return iterations;
}
