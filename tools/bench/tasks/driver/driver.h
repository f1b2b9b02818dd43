/* The driver runs each measurement in a fresh process, and reports. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include "common/rounds.h"
#include "common/support.h"
#include "harness/cases.h"
#include "peak.h"

#include <stdio.h>

enum { MOST_VARIANTS = 32, LINE_BYTES = 256 };

typedef struct run_plan {
    const char *cases, *runtimes, *forms; /* shell patterns, separated by commas */
    int cores, rounds, shrink, simd_bits;
    int peer_threads;    /* 0 for each peer's best */
    int timeout_seconds; /* for a process, beyond its timed runs */
    double seconds;
    double seconds_per_unit; /* of do_work */
    bool is_verbose;
} run_plan;

typedef enum outcome { LEFT_OUT, ABSENT, UNSUPPORTED, TIMED_OUT, FAILED, MEASURED } outcome;

/* One way to run a case on a runtime. */
typedef struct variant {
    char words[LINE_BYTES]; /* a form, then its environment */
    int threads;
} variant;

/* One runtime on one case. */
typedef struct entry {
    const bench_case *what;
    runtime_id runtime;
    outcome state;
    variant how;
    Entrant *timed; /* has its figures, and lies beside those of the case's other runtimes */
    const run_plan *plan;
    double sharer_counts[MOST_ROUNDS];
    int sharers; /* their median */
    double seconds_spent;
} entry;

typedef struct row {
    entry entries[RUNTIME_COUNT];
} row;

extern const char *const runtime_names[RUNTIME_COUNT];

/* ---- process.c ---- */

bool is_present(runtime_id runtime);

/* Fills `variants` with the ways in which the entry's runtime can run its case, and returns their number. */
int list_variants(const entry *e, char variants[MOST_VARIANTS][LINE_BYTES]);

int workers_of(const bench_case *what, const run_plan *plan);

outcome measure_once(const entry *e, const variant *how, const run_plan *plan, measurement *result);

/* ---- audition.c ---- */

bool matches_any(const char *patterns, const char *name);

/* Gives the entry the quickest of its variants, on the quickest number of threads. */
outcome choose_variant(entry *e, const run_plan *plan);

/* ---- schedule.c ---- */

/* Fills a row for each case of `bench_cases`, measuring what the plan selects. */
void measure_rows(row *rows, size_t count, const run_plan *plan);

/* ---- report.c ---- */

extern const char *const outcome_words[];

void print_report(const row *rows, size_t count, const run_plan *plan);
void write_csv(FILE *file, const row *rows, size_t count, const run_plan *plan);

#endif
