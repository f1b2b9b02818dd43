/* Random keys, and their histogram by ce_reduce. */
#ifndef BENCH_LOOPS_KEYS_H
#define BENCH_LOOPS_KEYS_H

#include "cases.h"

/* A key is a byte if there are so many bins, and otherwise a word. */
enum { FEW_BINS = 256, MANY_BINS = 1 << 20 };

typedef struct Keys {
    void *first;
    size_t count, key_bytes, bins;
    uint32_t *expected;
} Keys;

Keys create_keys(size_t count, size_t bins);
void free_keys(Keys *keys);

/* One entrant's histogram. Each run adds to it. */
typedef struct Counts {
    const Keys *keys;
    TaskManager *tm;
    uint32_t *bins, runs;
} Counts;

/* These two take a Counts. */
void count_by_reduction(void *state);
void check_counts(void *state);

void print_histogram_row(const Keys *keys, const Entrant *entrants, size_t count);

#endif
