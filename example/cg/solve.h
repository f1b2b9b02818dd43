/* Conjugate gradients on a sparse matrix. */
#ifndef CG_SOLVE_H
#define CG_SOLVE_H

#include "matrix.h"

#include <ceria/ceria.h>

/* The solver's own vectors, each with an element for each row. The host never needs their values. */
typedef struct Workspace {
    double *r, *p, *q;
} Workspace;

/* Finds an x with |b - A x| <= tolerance, for a symmetric, positive definite A, and counts its iterations. */
ce_status solve(TaskManager *tm, const Sparse *a, const double *b, double *x, Workspace w, double tolerance,
                int *iterations);

#endif
