/* A sparse matrix in compressed rows (CSR), and the problem that the example solves. */
#ifndef CG_MATRIX_H
#define CG_MATRIX_H

#include <ceria/ceria.h>

/* Row i has the `values` and `columns` from starts[i] up to starts[i + 1]. */
typedef struct Sparse {
    int rows;
    int *starts, *columns;
    double *values;
} Sparse;

/* Past this, an int cannot count the values. */
enum { LARGEST_SIDE = 674 };

/* The seven-point Laplacian on a cube of side^3 points, with zeros around it. Its memory is from ce_allocate.
 * False if that runs out. */
bool create_poisson(TaskManager *tm, int side, Sparse *a);
void destroy_sparse(TaskManager *tm, const Sparse *a);

/* Random elements, scaled so that |b| = 1. */
void fill_right_side(double *b, int rows, int seed);

double length_of(const double *x, int rows);

/* |b - A x| */
double residual(const Sparse *a, const double *b, const double *x);

#endif
