/* The filter as docs/fft.md defines it, by direct sums in float64. It shares no code with the example. */
#ifndef TEST_FFT_REFERENCE_H
#define TEST_FFT_REFERENCE_H

#include <stddef.h>

/* Replaces `grey` with the result's levels before rounding, from 0 to 255. Returns the peak of |z|. */
double reference_filter(double *grey, size_t width, size_t height, double white, double cutoff);

#endif
