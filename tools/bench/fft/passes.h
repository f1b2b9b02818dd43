/* The vectorised work on one row that surrounds FFTW's transforms. */
#ifndef BENCH_FFT_PASSES_H
#define BENCH_FFT_PASSES_H

#include <stddef.h>
#include <stdint.h>

/* Pixels to floats, mirrored up to `padded_width`. */
void extend_row(float *row, const uint8_t *pixels, size_t width, size_t padded_width);

float largest_magnitude(const float *row, size_t width);

/* Makes `row` the pixels less `scale` times itself, and returns its largest magnitude. */
float subtract_from_pixels(float *row, const uint8_t *pixels, size_t width, float scale);

/* These three round magnitudes times `gain`. */
void pack_row(uint16_t *packed, const float *row, size_t width, float gain);
void stretch_packed_row(uint8_t *pixels, const uint16_t *packed, size_t width, float gain);
void stretch_row(uint8_t *pixels, const float *row, size_t width, float gain);

#endif
