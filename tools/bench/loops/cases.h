/* The cases of bench_loops. Each prints a table. */
#ifndef BENCH_LOOPS_CASES_H
#define BENCH_LOOPS_CASES_H

#include "common/checks.h"
#include "common/support.h"
#include "common/table.h"

typedef struct Bench {
    int rounds;
    size_t shrink; /* divides the sizes */
} Bench;

void case_vectors(const Bench *bench);
void case_histograms(const Bench *bench);
void case_device(const Bench *bench);

/* The calling OpenMP thread's part of `count` elements, in whole cache lines. */
void own_part(size_t count, size_t *first, size_t *end);

#endif
