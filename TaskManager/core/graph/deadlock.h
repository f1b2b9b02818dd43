#ifndef CORE_GRAPH_DEADLOCK_H
#define CORE_GRAPH_DEADLOCK_H

#include "core/graph/edges.h"

/* What a search needs from the waiting thread. */
struct suspicion {
    bool (*may_be_spawned)(void *context, const struct ce_task *task); /* by another thread */
    job_receiver *receive;                                             /* for what it fails */
    void *context;
};

/* Fails what can never run: the tasks of a cycle, and each unspawned task that holds `awaited` back and that
 * nobody is going to spawn. Needs the scope's lock. True if it found any. */
bool deadlock_resolve(struct spawner *spawner, const struct ce_task *awaited,
                      const struct suspicion *suspicion);

#endif
