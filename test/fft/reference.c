#include "reference.h"

#include <complex.h>
#include <err.h>
#include <math.h>
#include <stdlib.h>

typedef struct Grid {
    double complex *values;
    size_t width, height;
} Grid;

static double complex *allocate(size_t count) {
    double complex *values = calloc(count, sizeof *values);
    if (!values)
        err(EXIT_FAILURE, "the reference");
    return values;
}

static size_t next_power_of_two(size_t n) {
    return (size_t)exp2(ceil(log2((double)n)));
}

static size_t mirrored(size_t index, size_t length) {
    return index < length ? index : 2 * length - 1 - index;
}

static double signed_frequency(size_t index, size_t n) {
    return (double)index / (double)n - (2 * index < n ? 0 : 1);
}

/* Transforms `lines` lines of n values. A line's values are `step` apart, and the lines `line_step`. */
static void transform_lines(double complex *values, size_t n, size_t step, size_t lines, size_t line_step,
                            int sign) {
    double complex *roots = allocate(n), *sums = allocate(n);
    for (size_t k = 0; k < n; k++)
        roots[k] = cexp(sign * 2 * M_PI * I * (double)k / (double)n);
    for (double complex *line = values; lines-- > 0; line += line_step) {
        for (size_t k = 0; k < n; k++) {
            double complex sum = 0;
            for (size_t j = 0; j < n; j++)
                sum += line[j * step] * roots[j * k & (n - 1)];
            sums[k] = sum;
        }
        for (size_t k = 0; k < n; k++)
            line[k * step] = sums[k];
    }
    free(roots);
    free(sums);
}

static void transform(Grid grid, int sign) {
    transform_lines(grid.values, grid.width, 1, grid.height, grid.width, sign);
    transform_lines(grid.values, grid.height, grid.width, grid.width, 1, sign);
}

static void zero_low_frequencies(Grid grid, double cutoff) {
    for (size_t y = 0; y < grid.height; y++)
        for (size_t x = 0; x < grid.width; x++) {
            double u = signed_frequency(x, grid.width), v = signed_frequency(y, grid.height);
            if (u * u + v * v < cutoff * cutoff)
                grid.values[y * grid.width + x] = 0;
        }
}

double reference_filter(double *grey, size_t width, size_t height, double white, double cutoff) {
    Grid grid = {NULL, next_power_of_two(width), next_power_of_two(height)};
    grid.values = allocate(grid.width * grid.height);
    for (size_t y = 0; y < grid.height; y++)
        for (size_t x = 0; x < grid.width; x++)
            grid.values[y * grid.width + x] = grey[mirrored(y, height) * width + mirrored(x, width)];
    transform(grid, -1);
    zero_low_frequencies(grid, cutoff);
    transform(grid, 1);

    double peak = 0;
    for (size_t i = 0; i < width * height; i++) {
        grey[i] = cabs(grid.values[i / width * grid.width + i % width]) / (double)(grid.width * grid.height);
        peak = fmax(peak, grey[i]);
    }
    for (size_t i = 0; i < width * height; i++)
        grey[i] = peak < 1e-5 * white ? 0 : 255 * grey[i] / peak;
    free(grid.values);
    return peak;
}
