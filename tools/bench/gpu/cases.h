/* The cases of bench_gpu. Each prints one table. */
#ifndef BENCH_GPU_CASES_H
#define BENCH_GPU_CASES_H

#include "common/checks.h"
#include "common/table.h"
#include "raw.h"

typedef struct Bench {
    TaskManager *gpu;
    Raw raw;
    int rounds;
    size_t shrink; /* divides the larger sizes; a power of two */
} Bench;

/* Rows of a peer and Ceria, in that order. */
void print_microseconds(const char *label, const Entrant pair[2], size_t tasks, double target);
void print_gigabytes_a_second(const char *label, const Entrant pair[2], size_t bytes, double target);

void case_queue(const Bench *bench);
void case_trip(const Bench *bench);
void case_wait(const Bench *bench);
void case_transfer(const Bench *bench);
void case_overlap(const Bench *bench);
void case_bandwidth(const Bench *bench);
void case_any(const Bench *bench);
void case_mixed(const Bench *bench);

#endif
