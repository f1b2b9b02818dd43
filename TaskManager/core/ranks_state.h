/* What ranks.c, which sends tasks out and lands them, shares with balance.c, which decides where they go.
 * Each call needs the relay's lock. */
#ifndef CORE_RANKS_STATE_H
#define CORE_RANKS_STATE_H

#include "core/cluster.h"
#include "core/costs.h"
#include "core/manager.h"
#include "core/ranks.h"

struct queued {
    int priority;
    uint32_t sequence;
    struct ce_task *task;
};

struct load {
    struct queued *queue; /* a heap of the ready tasks that wait for this rank */
    size_t queued, capacity;
    int flights; /* the workers' worth of tasks that it has been sent */
    int64_t flight_ns;
    _Atomic uint64_t tasks_run;
};

struct ranks {
    struct relay relay;
    TaskManager *tm;
    struct cluster *cluster;
    pthread_t thread;
    bool has_thread, scatters;
    int workers; /* of all ranks */
    int next_in_turn;
    size_t queued, pending;
    struct job *parked;  /* tasks that wait for bytes on their way to the host */
    uint64_t early_mark; /* of the latest that came before a wait asked for them */
    struct costs costs;
    struct load loads[];
};

static inline struct errand *errand_of(const struct ce_task *task) {
    return &task->details->devices.errand;
}

/* Sends a task, whole or split, to run. */
void ranks_issue(struct ranks *ranks, struct ce_task *task, int rank);
void ranks_issue_split(struct ranks *ranks, struct ce_task *task);

/* A rank's share of a split task, which may have no groups. */
struct piece ranks_piece_of(const struct ranks *ranks, const struct ce_task *task, int workers_before,
                            int rank);

/* Issues a ready task or queues it. False if memory runs out. */
bool balance_accept(struct ranks *ranks, struct ce_task *task);

/* Issues queued tasks to the ranks that have room. */
void balance_feed(struct ranks *ranks);

/* For a task whose body has run: starts the outputs that ranks_expect_return has asked for. */
void early_return(struct ranks *ranks, struct ce_task *task);

/* Notes the work that a task has taken. */
void balance_learn(struct ranks *ranks, const struct ce_task *task, int64_t ns);

#endif
