#ifndef BENCH_PEAK_H
#define BENCH_PEAK_H

/* The time for one unit of do_work while `cores` threads do nothing else. */
double measure_seconds_per_unit(int cores);

#endif
