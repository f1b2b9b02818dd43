/* The four tasks in portable C, with enough indices to fill a GPU. CPUs run the versions in kernels.c. */
#include "tasks.h"

/* One group, a column at a time. Fails with the order of the first minor that is not positive. */
static int potrf(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL double *a = ce_get_output(s, wbuf, 0);
    int side = (int)ce_get_param(s, SIDE), rows = (int)ce_get_param(s, ROWS), failure = 0;
    for (int j = 0; j < rows; j++) {
        CE_PHASE (s)
            for (int i = j + (int)s->x; i < rows; i += (int)s->nx) {
                double sum = a[i + j * side];
                for (int k = 0; k < j; k++)
                    sum -= a[i + k * side] * a[j + k * side];
                a[i + j * side] = sum;
            }
        double pivot = a[j + j * side];
        if (!(pivot > 0) && !failure)
            failure = (int)ce_get_param(s, FIRST_ROW) + j + 1;
        CE_PHASE (s)
            for (int i = j + (int)s->x; i < rows; i += (int)s->nx)
                a[i + j * side] /= sqrt(pivot);
    }
    return failure;
}
CE_DEFINE_TASK(potrf);

/* Index x solves row x. */
static int trsm(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const double *l = ce_get_input(s, rbuf, 0);
    CE_GLOBAL double *row = (CE_GLOBAL double *)ce_get_output(s, wbuf, 0) + s->x;
    int side = (int)ce_get_param(s, SIDE);
    for (int j = 0; j < side; j++) {
        double sum = row[j * side];
        for (int k = 0; k < j; k++)
            sum -= row[k * side] * l[j + k * side];
        row[j * side] = sum / l[j + j * side];
    }
    return 0;
}
CE_DEFINE_TASK(trsm);

/* Index (x, y) does C -= A B' in row x, for the y-th few columns, up to the `last` one. Neighbouring
 * indices read neighbouring elements of A, and each element serves several sums. */
static void subtract_product(SchedTask *s, CE_GLOBAL const double *a, CE_GLOBAL const double *b,
                             CE_GLOBAL double *c, int last) {
    int side = (int)ce_get_param(s, SIDE), i = (int)s->x, first = (int)s->y * COLUMNS_AN_INDEX;
    double sums[COLUMNS_AN_INDEX] = {0};
    for (int k = 0; k < side && first <= last; k++)
        for (int j = 0; j < COLUMNS_AN_INDEX; j++)
            sums[j] += a[i + k * side] * b[(first + j < last ? first + j : last) + k * side];
    for (int j = 0; j < COLUMNS_AN_INDEX; j++)
        if (first + j <= last)
            c[i + (first + j) * side] -= sums[j];
}

static int syrk(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const double *a = ce_get_input(s, rbuf, 0);
    subtract_product(s, a, a, ce_get_output(s, wbuf, 0), (int)s->x);
    return 0;
}
CE_DEFINE_TASK(syrk);

static int gemm(SchedTask *s, void *rbuf, void *wbuf) {
    subtract_product(s, ce_get_input(s, rbuf, 0), ce_get_input(s, rbuf, 1), ce_get_output(s, wbuf, 0),
                     (int)ce_get_param(s, SIDE) - 1);
    return 0;
}
CE_DEFINE_TASK(gemm);
