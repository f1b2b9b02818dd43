/* The example's solver as OpenMP loops. */
#ifndef BENCH_CG_OPENMP_H
#define BENCH_CG_OPENMP_H

#include "solve.h"

/* Returns its iterations. */
int solve_with_openmp(const Sparse *a, const double *b, double *x, Workspace w, double tolerance);

#endif
