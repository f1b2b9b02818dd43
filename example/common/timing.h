/* Wall-clock times, for --repeat and for the benchmarks. */
#ifndef EXAMPLE_COMMON_TIMING_H
#define EXAMPLE_COMMON_TIMING_H

#include <stddef.h>

double now_ms(void);

/* Sorts the samples, of which there is at least one. */
double median(double *samples, size_t count);

#endif
