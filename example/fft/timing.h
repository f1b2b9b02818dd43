/* Wall-clock times, for --repeat and for the benchmark. */
#ifndef FFT_TIMING_H
#define FFT_TIMING_H

#include <stddef.h>

double now_ms(void);

/* Sorts the samples, of which there is at least one. */
double median(double *samples, size_t count);

#endif
