/* Ends a benchmark, with a message, when a call fails or a result is wrong. */
#ifndef BENCH_COMMON_CHECKS_H
#define BENCH_COMMON_CHECKS_H

#include "rounds.h"

#include <ceria/ceria.h>

void must_succeed(const TaskManager *tm, ce_status status);
void *must_exist(const TaskManager *tm, void *pointer);

/* No workers means the default number. */
TaskManager *open_backend(const char *backend, int workers);

typedef struct Answer {
    const uint8_t *expected;
    size_t bytes;
    int tolerance; /* for each byte */
} Answer;

void check_result(Answer answer, const char *name, const uint8_t *result);

/* One way to compute an answer. */
typedef struct Runner {
    const char *name;
    int peer_threads; /* the OpenMP threads that it needs; 0 for Ceria */
    void (*run)(void *state, uint8_t *result);
    void *state;
} Runner;

/* Races the runners, and checks every timed result. `tm` lends the memory for those. Of each entrant, only
 * the threads and the results may be used afterwards. */
void race_runners(TaskManager *tm, const Runner *runners, size_t count, int rounds, Answer answer,
                  Entrant *entrants);

#endif
