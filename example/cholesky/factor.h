/* The task graph of a tiled Cholesky factorisation. */
#ifndef CHOLESKY_FACTOR_H
#define CHOLESKY_FACTOR_H

#include "matrix.h"

#include <ceria/ceria.h>

/* A side for the tiles that suits the backend. */
int choose_side(const TaskManager *tm, int size);

/* Replaces A by L, where A = L L', and leaves whatever lies above the diagonal. Fails with CE_ERR_TASK if A
 * is not positive definite, and may then leave tasks for a later wait. */
ce_status factor(TaskManager *tm, const Matrix *a);

#endif
