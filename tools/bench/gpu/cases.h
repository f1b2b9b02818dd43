/* The cases of bench_gpu. Each prints one table. */
#ifndef BENCH_GPU_CASES_H
#define BENCH_GPU_CASES_H

#include "common/entrants.h"
#include "raw.h"

typedef struct Bench {
    TaskManager *gpu;
    Raw raw;
    int rounds;
    size_t shrink; /* divides the larger sizes; a power of two */
} Bench;

/* No workers means the default number. */
TaskManager *open_backend(const char *backend, int workers);

void case_queue(const Bench *bench);
void case_trip(const Bench *bench);
void case_wait(const Bench *bench);
void case_transfer(const Bench *bench);
void case_overlap(const Bench *bench);
void case_bandwidth(const Bench *bench);
void case_any(const Bench *bench);
void case_mixed(const Bench *bench);

#endif
