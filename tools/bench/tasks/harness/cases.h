/* What is measured, and the target for each figure. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "graph.h"

/* SERIAL is no runtime: it calls the bodies from plain loops. */
typedef enum runtime_id {
    CERIA,
    LIBGOMP,
    LIBOMP,
    ONETBB,
    STARPU,
    TASKFLOW,
    PLAIN_MPI,
    SERIAL,
    RUNTIME_COUNT
} runtime_id;

enum { FIRST_PEER = CERIA + 1, PEER_COUNT = SERIAL - FIRST_PEER };

/* Sets of runtimes. A set has no gaps. */
enum { OPENMP_PEERS = 1 << LIBGOMP | 1 << LIBOMP, ALL_PEERS = (1 << SERIAL) - 1 - (1 << CERIA) };
enum { GRAPH_PEERS = 1 << ONETBB | 1 << STARPU | 1 << TASKFLOW };

typedef enum case_kind {
    GRAPH_COST,
    GRAPH_METG,
    GRAPH_EFFICIENCY,
    FIB,
    PARALLEL_LOOP,
    VECTOR_LOOP,
    /* From here on, only Ceria's program knows the kind. */
    IDLE_CPU,
    WAITING_CPU,
    OPEN_AND_CLOSE,
    BACKLOG,
    LIVE_TASKS,
    LIVE_RANGES,
    LIVE_SCATTERED,
    LIVE_READERS,
    LIVE_OVERLAPS,
} case_kind;

/* Where a graph's order comes from; a set of these. The last is either way, but built before the timed runs.
 */
enum { NO_EDGES = 1, EXPLICIT = 2, INFERRED = 4, BUILT_ONCE = 8 };

typedef enum target_kind {
    NO_TARGET,
    TIMES_FASTER, /* than the best of some peers */
    AT_MOST,
    AT_LEAST,
    TIMES_PREVIOUS, /* at most so many times the figure of the case before */
    OVER_PREVIOUS,  /* at most so much more than it */
} target_kind;

typedef struct target {
    target_kind kind;
    double bound; /* NaN for a comparison that has none */
    unsigned peers;
} target;

enum { MOST_TARGETS = 2 };

typedef struct bench_case {
    const char *name;
    case_kind kind;
    pattern shape;
    unsigned edges;
    int size, size_per_worker; /* tasks or items; the two add up */
    int width;                 /* of a graph; 0 for a column a worker */
    double body_seconds;       /* of its tasks */
    bool is_sliced;
    int cores, workers;  /* 0: as many as the whole run has */
    const char *setting; /* one more for the environment, or NULL */
    target targets[MOST_TARGETS];
} bench_case;

/* What one process reports. */
typedef struct measurement {
    double figure;
    int sharers; /* the threads that really did the work; 0 if they were not counted */
} measurement;

/* The exit status of a program that finds it cannot run a case. */
enum { UNSUPPORTED_STATUS = 77 };

/* Ends with a case that has no name. */
extern const bench_case bench_cases[];

const char *unit_of(const bench_case *c);

/* The peers that run the case beside Ceria: those that its targets name. */
unsigned peers_of(const bench_case *c);

/* Whether the case also runs serially, and with its peers on fewer threads than cores. METG does not: it asks
 * for half of the peak of all cores, from steps of one task for each, which needs them all. */
bool suits_fewer_threads(const bench_case *c);

#endif
