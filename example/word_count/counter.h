/* Counts files of any kind and size, through one buffer. */
#ifndef WORD_COUNT_COUNTER_H
#define WORD_COUNT_COUNTER_H

#include "common/problem.h"

#include <ceria/ceria.h>

typedef struct Counts {
    uint64_t lines, words, bytes;
} Counts;

typedef struct Counter {
    TaskManager *tm;
    char *batch; /* batch[-1] is the byte that came before it */
    size_t batch_bytes;
} Counter;

/* On failure, ce_error says why. Either way, ce_close(counter->tm) frees it all. */
ce_status open_counter(Counter *counter, const ce_options *options);

/* Counts from the file's position to its end. */
bool count_file(const Counter *counter, int file, Counts *counts, Problem *problem);

#endif
