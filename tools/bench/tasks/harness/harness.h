/* What a runtime's program supplies, and what it gets. The harness has its `main`:
 *   PROGRAM CASE                   lists the variants that can run the case, one a line: FORM [NAME=VALUE...]
 *   PROGRAM CASE FORM NUMBER...    measures, checks and prints a `measurement`; the numbers fill a `request`
 */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#ifdef __cplusplus
extern "C" {
#endif

#include "cases.h"
#include "common/support.h"

typedef struct request {
    const bench_case *what;
    int workers; /* what the case is sized for */
    int threads; /* what the runtime may use: as many, or fewer */
    int shrink;  /* divides every size, for a quick run */
    int simd_bits;
    double seconds;          /* how long to go on repeating */
    double seconds_per_unit; /* of do_work, with every core busy: the shared peak */
    int size;                /* the case's, for these workers and shrunk */
} request;

/* The arrays of a loop that runs `repeats` times, with a wait after each. */
typedef struct loop_job {
    float *in, *out;
    int count, repeats;
} loop_job;

/* One way to use a runtime. What it cannot do is NULL. */
typedef struct form {
    const char *name;
    unsigned edges;          /* the graphs that it can run */
    void (*run_graph)(void); /* builds `graph` and runs it; if BUILT_ONCE, it keeps that for later calls */
    int64_t (*fib)(int n);   /* spawns fib(n - 1), computes fib(n - 2), and joins */
    void (*parallel_loop)(const loop_job *job);                 /* out[i] += 1 */
    void (*vector_loop)(const loop_job *job, const request *r); /* out[i] = 2 * in[i] */
    double (*own_case)(const request *r);
} form;

typedef struct bench_runtime {
    void (*start)(const request *r); /* called after `graph` is laid out, and not timed */
    void (*stop)(void);
    const form *forms;           /* ends with one that has no name */
    const char *const *settings; /* environments to try with each form, ending in NULL */
    /* Runs the case once more, untimed, and returns how many threads shared it. May be NULL. */
    int (*count_sharers)(const request *r);
} bench_runtime;

/* The program's own, ending in NULL. */
extern char **command_line;

/* Each program defines this. */
extern const bench_runtime runtime;

/* A timed piece of work. `reset` and `check`, which may be NULL, are not timed. */
typedef struct trial {
    void (*reset)(void);
    void (*run)(void);
    bool (*check)(void);
} trial;

/* Warms up for half of `seconds`, then repeats for `seconds`, at least once each. Checks every run. */
double median_seconds(trial work, double seconds);

measurement measure(const form *how, const request *r);

/* Runs the graph or the recursion that was just measured once more, and checks it. */
void run_again(void);

/* Settings for the runtimes that have no switch of their own to pin threads, and what obeys them. */
#define PINNED "BENCH_PIN=1"
void pin_if_asked(int thread_index);

/* Stops malloc from returning a run's memory to the system, which would make the next run fault it in. */
#define WARM_HEAP "MALLOC_TRIM_THRESHOLD_=2000000000 MALLOC_MMAP_MAX_=0 MALLOC_TOP_PAD_=67108864"

#ifdef __cplusplus
}
#endif

#endif
