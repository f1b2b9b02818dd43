/* Times several ways of computing the same bytes, in interleaved rounds, and checks every timed result. */
#ifndef BENCH_COMMON_TURNS_H
#define BENCH_COMMON_TURNS_H

#include <ceria/ceria.h>

enum { MOST_ROUNDS = 100, MOST_RUNS_A_TURN = 24 };

typedef struct Runner {
    const char *name;
    int peer_threads; /* the OpenMP threads that it needs; 0 for Ceria */
    void (*run)(void *state, uint8_t *result);
    void *state;
    size_t time_count;
    double times[MOST_ROUNDS * MOST_RUNS_A_TURN];
} Runner;

typedef struct Answer {
    const uint8_t *expected;
    size_t bytes;
    int tolerance; /* for each byte */
} Answer;

typedef struct Timing {
    double median_ms; /* of all timed runs */
    double spread;    /* their interquartile range, as a share of the median */
} Timing;

/* `tm` lends the memory for the results. Exits with a message if one is wrong. */
void take_turns(TaskManager *tm, Runner *runners, size_t count, int rounds, Answer answer);

/* Exits with a message if a byte is further from the answer than it allows. */
void check_result(Answer answer, const Runner *runner, const uint8_t *result);

Timing timing_of(Runner *runner);

/* These exit with ce_error's sentence if the call has failed. */
void must_succeed(const TaskManager *tm, ce_status status);
void *must_exist(const TaskManager *tm, void *pointer);

#endif
