/* A discrete-event simulation of a recorded graph on another machine. The same inputs give the same result.
 */
#ifndef CERIA_REPLAY_REPLAY_H
#define CERIA_REPLAY_REPLAY_H

#include "workload.h"

#include <ceria/policy.h>
#include <math.h>

enum { AS_RECORDED = -1 };
enum { MAX_REPLAY_GPUS = 8, MAX_REPLAY_RANKS = 1024, MAX_REPLAY_CORES = 1 << 16 };

typedef struct Machine {
    const ce_policy *policy;
    int workers; /* of each rank. With none, the program's thread runs what no GPU can, while it waits. */
    /* Any but 0 and 1 need a trace that declares its entries. The GPUs are rank 0's. */
    int gpus, ranks;
    int window; /* 0 for the runtime's default */
    int seed;
    bool has_spare_core; /* otherwise the last worker stands by while the program's thread runs */
    double speed;        /* of a core, as a multiple of the recorded one's */
    double spawn_ns;     /* or AS_RECORDED */
    double overhead_ns;  /* before each job */
    /* If both are AS_RECORDED, so are DMA and the links. If one is, it costs nothing. */
    double latency_ns, bytes_per_ns;
} Machine;

typedef struct Prediction {
    int64_t elapsed_ns;
    double work_ns;
    double workers_ns; /* of the work, what the workers did */
    uint64_t steals;
    uint64_t tasks_away; /* or pieces, on GPUs and on other ranks than 0 */
    double moved_bytes;
} Prediction;

/* `log`, unless it is NULL, becomes the trace of the replay. It borrows from the workload's trace, and needs
 * replay_free_log whether or not this succeeds. */
bool replay(const Workload *workload, const Machine *machine, Prediction *prediction, Trace *log,
            Problem *problem);
void replay_free_log(Trace *log);

static inline bool models_transfers(const Machine *machine) {
    return machine->latency_ns != AS_RECORDED || machine->bytes_per_ns != AS_RECORDED;
}

static inline Rate given_rate(const Machine *machine) {
    return (Rate){.latency_ns = machine->latency_ns == AS_RECORDED ? 0 : machine->latency_ns,
                  .bytes_per_ns = machine->bytes_per_ns == AS_RECORDED ? INFINITY : machine->bytes_per_ns};
}

/* The machine in words, without its policy and its numbers of workers, GPUs and ranks. The caller frees them.
 */
char *describe_machine(const Machine *machine);

#endif
