/* Times entrants in interleaved rounds, and prints how they compare. The caller checks the results: in
 * `prepare`, or after the race if each run builds on the last. */
#ifndef BENCH_COMMON_ENTRANTS_H
#define BENCH_COMMON_ENTRANTS_H

#include "turns.h"

enum { MOST_ENTRANTS = 5 };

typedef struct Entrant {
    void (*run)(void *state);
    void *state;
    void (*prepare)(void *state);  /* before each run, untimed; may be NULL */
    void (*set_awake)(bool awake); /* around each turn; may be NULL */
    bool learns;                   /* and so gets a longer warm-up */
    bool is_long;                  /* so much that it needs none */
    int threads;                   /* of a peer; see choose_threads */
    bool is_openmp;                /* and so has a team of that many during its turns */
    Timing wall, processor;        /* the results: elapsed time, and the CPU time of the process */
} Entrant;

void race_entrants(Entrant *entrants, size_t count, int rounds);

/* Tries a peer on `most` threads and on each power of two below, and leaves it with the quickest. A long one
 * stops at the first count that is clearly slower than a larger one. */
void choose_threads(Entrant *peer, int most);

typedef struct Figure {
    double value, spread;
} Figure;

Figure microseconds_each(Timing timing, size_t count);
Figure gigabytes_a_second(Timing timing, size_t bytes);

/* On a ratio. With both at zero there is none. */
typedef struct Target {
    double least, most;
} Target;

/* A table has a column of figures for each name up to the NULL, then a ratio and its verdict. */
void print_heading(const char *title, const char *const *names);
void print_row(const char *label, const Figure *figures, size_t count, double ratio, Target target);

/* Goes under a row: each peer's threads, and the CPUs that Ceria kept busy if its runs are long. */
void print_threads(const Entrant *entrants, size_t count);

/* The ratio is Ceria's figure over the baseline's. */
void print_pair(const char *label, Figure baseline, Figure ceria, Target target);

#endif
