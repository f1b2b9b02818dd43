/* Times the entrants on one size and cutoff, in interleaved rounds, and checks every timed result. */
#ifndef BENCH_FFT_GPU_RACE_H
#define BENCH_FFT_GPU_RACE_H

#include "entrant.h"

typedef enum Lane { CERIA, CUFFT, VKFFT, PRUNED_CERIA, LANE_COUNT } Lane;
typedef enum Mode { RESIDENT, FROM_HOST, STREAM, MODE_COUNT } Mode;

extern const char *const lane_names[LANE_COUNT];

/* For a picture. The median is 0 where an entrant is absent or has no such mode. */
typedef struct Scores {
    Timing of[MODE_COUNT][LANE_COUNT];
} Scores;

/* An absent entrant is NULL. Exits if a result is more than one level from that of the plain stages. */
Scores race(const Entrant *const entrants[LANE_COUNT], const Scene *scene, int rounds);

#endif
