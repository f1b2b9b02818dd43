#include "cases.h"

#include <math.h>

/* clang-format off */
#define TWICE_ANY_PEER .targets = {{TIMES_FASTER, 2, ALL_PEERS}}
#define BEATS_INFERENCE .targets = {{TIMES_FASTER, 4, OPENMP_PEERS}, {TIMES_FASTER, 20, 1 << STARPU}}
#define NEAR_OPENMP .targets = {{TIMES_FASTER, 1 / 1.1, OPENMP_PEERS}}

#define EXPLICIT_AND_INFERRED(name, shape, size)                                    \
    {name "/explicit", GRAPH_COST, shape, EXPLICIT, size, TWICE_ANY_PEER},          \
    {name "/inferred", GRAPH_COST, shape, INFERRED, size, BEATS_INFERENCE}

#define METG(name, shape)                                                           \
    {"metg/" name, GRAPH_METG, shape, EXPLICIT | INFERRED, .size_per_worker = 1000, TWICE_ANY_PEER}

#define RERUN(name, ...)                                                            \
    {"rerun/" name, GRAPH_COST, STENCIL, BUILT_ONCE, .size = 10000, __VA_ARGS__,    \
     .targets = {{TIMES_FASTER, NAN, GRAPH_PEERS}}}

#define RERUN_EFFICIENCY(name, ...)                                                 \
    {"rerun/efficiency/" name, GRAPH_EFFICIENCY, STENCIL, BUILT_ONCE, .size = 10000, .body_seconds = 1e-6, __VA_ARGS__}

#define RERUN_METG(name, shape)                                                     \
    {"rerun/metg/" name, GRAPH_METG, shape, BUILT_ONCE, .size_per_worker = 1000,    \
     .targets = {{TIMES_FASTER, NAN, 1 << PLAIN_MPI}}}

#define EFFICIENCY(name, shape, edges)                                              \
    {"efficiency/" name, GRAPH_EFFICIENCY, shape, edges, .size_per_worker = 4000,   \
     .body_seconds = 10e-6, .targets = {{AT_LEAST, .bound = 80}}}

/* A million no longer fit a cache, so "flat" allows a factor of two. */
#define THOUSAND_AND_MILLION(name, kind)                                            \
    {"live/" name "/1k", kind, .size = 1000},                                       \
    {"live/" name "/1M", kind, .size = 1000000, .targets = {{TIMES_PREVIOUS, .bound = 2}}}

#define CROWDED(name, ...)                                                          \
    {"crowded/" name "/2", __VA_ARGS__, .cores = 2, .workers = 2},                  \
    {"crowded/" name "/8", __VA_ARGS__, .cores = 2, .workers = 8, .targets = {{TIMES_PREVIOUS, .bound = 1.5}}}

/* The events still go to a temporary file; only the JSON is thrown away. */
#define WITH_TRACE .setting = "CERIA_TRACE=/dev/null"
#define TRACED(name, ...)                                                           \
    {"trace/" name "/off", __VA_ARGS__},                                            \
    {"trace/" name "/on", __VA_ARGS__, WITH_TRACE, .targets = {{OVER_PREVIOUS, .bound = 50}}}

#define POLICY(name)                                                                \
    {"policy/" name, GRAPH_COST, WAVE, INFERRED, .size = 400 * 400, .setting = "CERIA_POLICY=" name}

enum { FIB_27_TASKS = 317810, CACHED_FLOATS = 32 << 10, UNCACHED_FLOATS = 4 << 20 };

const bench_case bench_cases[] = {
    {"flat", GRAPH_COST, FLAT, NO_EDGES, .size = 200000, TWICE_ANY_PEER},
    EXPLICIT_AND_INFERRED("chain", CHAIN, .size = 200000),
    EXPLICIT_AND_INFERRED("wave", WAVE, .size = 400 * 400),
    EXPLICIT_AND_INFERRED("stencil", STENCIL, .size_per_worker = 5000),
    {"fib", FIB, .size = FIB_27_TASKS, TWICE_ANY_PEER},
    {"loop", PARALLEL_LOOP, .size = 1024, .targets = {{TIMES_FASTER, 1, ALL_PEERS}}},

    METG("stencil", STENCIL),
    METG("butterfly", BUTTERFLY),
    METG("all-to-all", ALL_TO_ALL),

    RERUN("wide/empty", .width = 100),
    RERUN("wide/1us", .width = 100, .body_seconds = 1e-6),
    RERUN("narrow/empty", .width = 0),
    RERUN("narrow/1us", .body_seconds = 1e-6),
    RERUN_EFFICIENCY("wide", .width = 100),
    RERUN_EFFICIENCY("narrow", .width = 0),
    RERUN_METG("stencil", STENCIL),
    RERUN_METG("butterfly", BUTTERFLY),
    RERUN_METG("spread", SPREAD),

    {"simd/cache/whole", VECTOR_LOOP, .size_per_worker = CACHED_FLOATS, NEAR_OPENMP},
    {"simd/cache/sliced", VECTOR_LOOP, .size_per_worker = CACHED_FLOATS, .is_sliced = true, NEAR_OPENMP},
    {"simd/cache/recorded", VECTOR_LOOP, .edges = BUILT_ONCE, .size_per_worker = CACHED_FLOATS, NEAR_OPENMP},
    {"simd/memory/whole", VECTOR_LOOP, .size = 2 * UNCACHED_FLOATS, UNCACHED_FLOATS, NEAR_OPENMP},
    {"simd/memory/sliced", VECTOR_LOOP, .size = 2 * UNCACHED_FLOATS, UNCACHED_FLOATS, .is_sliced = true,
     NEAR_OPENMP},

    EFFICIENCY("flat", FLAT, NO_EDGES),
    EFFICIENCY("wave/explicit", WAVE, EXPLICIT),
    EFFICIENCY("wave/inferred", WAVE, INFERRED),
    EFFICIENCY("stencil/explicit", STENCIL, EXPLICIT),
    EFFICIENCY("stencil/inferred", STENCIL, INFERRED),

    {"idle/workers", IDLE_CPU, .size = 10000, .targets = {{AT_MOST, .bound = 2}}},
    {"idle/waiter", WAITING_CPU, .size = 10000, .targets = {{AT_MOST, .bound = 2}}},
    {"open-close", OPEN_AND_CLOSE, .cores = 2, .workers = 2, .targets = {{AT_MOST, .bound = 2}}},
    {"backlog/explicit", BACKLOG, .edges = EXPLICIT, .size = 10000000, .targets = {{AT_MOST, .bound = 256}}},
    {"backlog/inferred", BACKLOG, .edges = INFERRED, .size = 10000000, .targets = {{AT_MOST, .bound = 256}}},

    THOUSAND_AND_MILLION("tasks", LIVE_TASKS),
    THOUSAND_AND_MILLION("ranges", LIVE_RANGES),
    THOUSAND_AND_MILLION("scattered", LIVE_SCATTERED),
    THOUSAND_AND_MILLION("readers", LIVE_READERS),
    THOUSAND_AND_MILLION("overlaps", LIVE_OVERLAPS),

    CROWDED("flat", GRAPH_COST, FLAT, NO_EDGES, .size = 200000),
    CROWDED("wave", GRAPH_COST, WAVE, INFERRED, .size = 400 * 400),
    CROWDED("fib", FIB, .size = FIB_27_TASKS),
    CROWDED("loop", PARALLEL_LOOP, .size = 1024),

    TRACED("flat", GRAPH_COST, FLAT, NO_EDGES, .size = 200000),
    TRACED("chain", GRAPH_COST, CHAIN, EXPLICIT, .size = 200000),
    TRACED("wave", GRAPH_COST, WAVE, INFERRED, .size = 400 * 400),
    TRACED("fib", FIB, .size = FIB_27_TASKS),
    {"trace/backlog", BACKLOG, .edges = INFERRED, .size = 10000000, WITH_TRACE, .targets = {{AT_MOST, .bound = 256}}},

    POLICY("steal"), POLICY("fifo"), POLICY("priority"), POLICY("locality"), POLICY("earliest"), POLICY("random"),
    {0},
};
/* clang-format on */

const char *unit_of(const bench_case *c) {
    switch (c->kind) {
    case GRAPH_METG:
        return "us";
    case PARALLEL_LOOP:
    case VECTOR_LOOP:
        return "us/loop";
    case GRAPH_EFFICIENCY:
        return "%";
    case IDLE_CPU:
    case WAITING_CPU:
        return "% core";
    case OPEN_AND_CLOSE:
        return "ms";
    case BACKLOG:
        return "MB";
    default:
        return "ns/task";
    }
}

unsigned peers_of(const bench_case *c) {
    unsigned peers = 0;
    for (int i = 0; i < MOST_TARGETS; i++)
        peers |= c->targets[i].peers;
    return peers;
}

bool suits_fewer_threads(const bench_case *c) {
    return peers_of(c) != 0 && c->kind != GRAPH_METG;
}
