/* A discrete-event simulation of a recorded graph on another machine. The same inputs give the same result.
 */
#ifndef CERIA_REPLAY_REPLAY_H
#define CERIA_REPLAY_REPLAY_H

#include "trace/graph.h"

#include <ceria/policy.h>

enum { AS_RECORDED = -1 };

typedef struct Machine {
    const ce_policy *policy;
    int workers;
    int window; /* 0 for the runtime's default */
    int seed;
    bool has_spare_core; /* otherwise the last worker stands by while the program's thread runs */
    double speed;        /* of a core, as a multiple of the recorded one's */
    double spawn_ns;     /* or AS_RECORDED */
    double overhead_ns;  /* before each job */
    /* If both are AS_RECORDED, so are the times of transfers. If one is, it costs nothing. */
    double latency_ns, bytes_per_ns;
} Machine;

typedef struct Prediction {
    int64_t elapsed_ns;
    double work_ns;
    double workers_ns; /* of the work, what the workers did */
    uint64_t steals;
} Prediction;

/* `log`, unless it is NULL, becomes the trace of the replay. It borrows from the graph's trace, and needs
 * replay_free_log whether or not this succeeds. */
bool replay(const Graph *graph, const Machine *machine, Prediction *prediction, Trace *log, Problem *problem);
void replay_free_log(Trace *log);

static inline bool models_transfers(const Machine *machine) {
    return machine->latency_ns != AS_RECORDED || machine->bytes_per_ns != AS_RECORDED;
}

/* The machine in words, without its policy and its number of workers. The caller frees them. */
char *describe_machine(const Machine *machine);

#endif
