#include "passes.h"

#include <math.h>

/* Clang 14 cannot call clones from another file. main.c then says that the ratios are too high. */
#if defined(__x86_64__) && !defined(__clang__)
#define EVERY_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define EVERY_WIDTH
#endif

EVERY_WIDTH void extend_row(float *row, const uint8_t *pixels, size_t width, size_t padded_width) {
#pragma omp simd
    for (size_t x = 0; x < width; x++)
        row[x] = pixels[x];
#pragma omp simd
    for (size_t x = width; x < padded_width; x++)
        row[x] = row[2 * width - 1 - x];
}

/* Magnitudes order as their bits do, and an integer maximum vectorises without -ffast-math. */
typedef union Magnitude {
    float value;
    int32_t bits;
} Magnitude;

EVERY_WIDTH float largest_magnitude(const float *row, size_t width) {
    int32_t peak = 0;
#pragma omp simd reduction(max : peak)
    for (size_t x = 0; x < width; x++) {
        int32_t bits = (Magnitude){fabsf(row[x])}.bits;
        peak = bits > peak ? bits : peak;
    }
    return (Magnitude){.bits = peak}.value;
}

EVERY_WIDTH float subtract_from_pixels(float *row, const uint8_t *pixels, size_t width, float scale) {
#pragma omp simd
    for (size_t x = 0; x < width; x++)
        row[x] = (float)pixels[x] - scale * row[x];
    return largest_magnitude(row, width);
}

EVERY_WIDTH void pack_row(uint16_t *packed, const float *row, size_t width, float gain) {
#pragma omp simd
    for (size_t x = 0; x < width; x++)
        packed[x] = (uint16_t)(fabsf(row[x]) * gain + 0.5f);
}

EVERY_WIDTH void stretch_packed_row(uint8_t *pixels, const uint16_t *packed, size_t width, float gain) {
#pragma omp simd
    for (size_t x = 0; x < width; x++)
        pixels[x] = (uint8_t)((float)packed[x] * gain + 0.5f);
}

EVERY_WIDTH void stretch_row(uint8_t *pixels, const float *row, size_t width, float gain) {
#pragma omp simd
    for (size_t x = 0; x < width; x++)
        pixels[x] = (uint8_t)(fabsf(row[x]) * gain + 0.5f);
}
