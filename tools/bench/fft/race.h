/* Times Ceria's tuned stages and both forms of FFTW on one picture, in interleaved rounds. */
#ifndef BENCH_FFT_RACE_H
#define BENCH_FFT_RACE_H

#include "common/turns.h"
#include "filter.h"

/* FFTW_SERIAL is the quicker of the two forms on one thread. */
typedef enum Entrant { CERIA, FFTW_WHOLE, FFTW_PRUNED, FFTW_SERIAL, ENTRANT_COUNT } Entrant;

typedef struct RaceSettings {
    size_t width, height;
    double cutoff;
    int threads, rounds;
    bool skips_whole; /* its plans take most of the benchmark's time */
} RaceSettings;

typedef struct Score {
    double median_ms; /* of all timed runs; 0 if the entrant did not start */
    double spread;    /* their interquartile range, as a share of the median */
    int threads;
} Score;

/* An entrant's score is that of its best thread count. Exits with a message if a call fails, or if any
 * timed result is more than one level from that of the plain stages. */
void race(TaskManager *tm, RaceSettings settings, Score scores[ENTRANT_COUNT]);

#endif
