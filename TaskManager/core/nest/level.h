/* A level is the scope of a running host task, with what its forks and its cancellation need. */
#ifndef CORE_NEST_LEVEL_H
#define CORE_NEST_LEVEL_H

#include "core/graph/scope.h"

struct level {
    struct scope scope;
    uintptr_t first_slot;     /* the task's forks lie from here up */
    struct level *host;       /* if the task is a shared fork: the level of the program's own task above it */
    _Atomic uint64_t verdict; /* of level_is_cancelled, with its epoch; 0 for none */
    atomic_bool is_stopped;   /* by ce_cancel_all, and no wait has reported that */
};

/* For any scope but the top level. */
static inline struct level *level_of(const struct scope *scope) {
    return CONTAINER_OF(scope, struct level, scope);
}

/* The same for all the forks of one task. NULL at the top level. */
static inline struct level *level_host_of(const struct scope *scope) {
    struct level *level = scope->parent ? level_of(scope) : NULL;
    return level && level->host ? level->host : level;
}

static inline bool level_is_stopped(const struct level *level) {
    return atomic_load_explicit(&level->is_stopped, memory_order_relaxed);
}

/* For a task whose body runs. One of a recorded run is in no list, but has its run's sequence number; and the
 * graph's `cancelled_until` is 0, or one more than that of the last task before a ce_cancel_all at the top
 * level. */
bool task_is_called_off(const struct ce_task *task);

/* Whether the scope or one above it is stopped, or has a task that is cancelled or has failed. The caller has
 * one of its tasks in hand. `epoch` is not 0, and changes after the answer for any scope does. */
bool level_is_cancelled(const struct scope *scope, uint64_t epoch);

#endif
