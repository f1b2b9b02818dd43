/* A host task that waits may hold a lock, which another host task on the same thread would then block on for
 * ever. So its thread runs no host tasks but its descendants. Those that the policy gives it all the same are
 * set aside here for other threads, as are jobs for which the policy has no memory. */
#ifndef CORE_ASIDE_H
#define CORE_ASIDE_H

#include "core/worker.h"

/* Zeroed, it is empty. */
struct aside {
    atomic_size_t count;
    _Atomic uint64_t arrivals;
    struct lock lock;
    struct job *first, *last; /* top-level jobs, in order */
    struct job *children;     /* newest first, since a waiting task looks for its own */
};

static inline bool aside_has_jobs(const struct aside *aside) {
    return atomic_load_explicit(&aside->count, memory_order_relaxed) > 0;
}

/* Whether `job` may go on the stack of the task whose children are `scope`. */
bool aside_admits(const struct scope *scope, struct job *job);

/* dispatch_announce must follow. */
void aside_add(TaskManager *tm, struct job *job);

/* A job that the caller may run, or NULL. A waiting task keeps `seen` from 0, to save it looking twice. */
struct job *aside_take(struct worker *self, uint64_t *seen);

#endif
