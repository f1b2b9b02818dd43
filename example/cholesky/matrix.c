#include "matrix.h"

#include "common/random.h"

#include <math.h>
#include <stdlib.h>

size_t matrix_bytes(const Matrix *a) {
    size_t count = (size_t)tile_count(a);
    if (a->leading)
        return (size_t)a->size * (size_t)a->leading * sizeof(double);
    return count * (count + 1) / 2 * tile_bytes(a);
}

/* An entry of A, or 0 outside its lower half. */
static double original(const Matrix *a, int row, int column) {
    if (row >= a->size || column > row)
        return 0;
    return row == column ? a->diagonal
                         : random_unit((uint64_t)a->seed, (uint64_t)row << 32 | (uint64_t)column) - 0.5;
}

void fill_matrix(const Matrix *a) {
    for (int top = 0; top < a->size; top += a->side) {
        int end = top + (a->leading ? tile_rows(a, top / a->side) : a->side);
        for (int column = 0; column < end; column++) {
            double *part = element_at(a, top, column);
            for (int row = top; row < end; row++)
                part[row - top] = original(a, row, column);
        }
    }
}

double *element_at(const Matrix *a, int row, int column) {
    return tile_at(a, row / a->side, 0) + (size_t)column * (size_t)tile_leading(a) + row % a->side;
}

double log_determinant(const Matrix *l) {
    double sum = 0;
    for (int i = 0; i < l->size; i++)
        sum += 2 * log(*element_at(l, i, i));
    return sum;
}

typedef struct Vectors {
    double x, ax, ltx, lltx;
} Vectors;

/* Walks the lower half by rows of tiles: once for A x and L' x, and again for L (L' x). */
static void multiply(const Matrix *l, Vectors *v, int pass) {
    for (int top = 0; top < l->size; top += l->side) {
        int end = top + tile_rows(l, top / l->side);
        for (int column = 0; column < end; column++) {
            const double *part = element_at(l, top, column);
            for (int row = top > column ? top : column; row < end; row++) {
                if (pass == 0) {
                    double a = original(l, row, column);
                    v[row].ax += a * v[column].x;
                    v[column].ax += row > column ? a * v[row].x : 0;
                    v[column].ltx += part[row - top] * v[row].x;
                } else {
                    v[row].lltx += part[row - top] * v[column].ltx;
                }
            }
        }
    }
}

double residual(const Matrix *l) {
    Vectors *v = calloc((size_t)l->size, sizeof *v);
    if (!v)
        return NAN;
    for (int i = 0; i < l->size; i++)
        v[i].x = random_unit(~(uint64_t)l->seed, (uint64_t)i) - 0.5;
    multiply(l, v, 0);
    multiply(l, v, 1);
    double error = 0, length = 0;
    for (int i = 0; i < l->size; i++) {
        error = hypot(error, v[i].ax - v[i].lltx);
        length = hypot(length, v[i].ax);
    }
    free(v);
    return error / length;
}
