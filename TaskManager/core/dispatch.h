/* Sends ready jobs on their way: pinned ones to a worker's inbox, the others to the policy. */
#ifndef CORE_DISPATCH_H
#define CORE_DISPATCH_H

#include "core/manager.h"

/* Any thread may call it. It wakes the worker. */
void dispatch_to_inbox(TaskManager *tm, int seat, struct job *job);

/* The next job in the caller's inbox, or NULL. */
struct job *inbox_take(struct worker *self);

static inline bool inbox_may_have_jobs(const struct worker *self) {
    const struct inbox *inbox = &self->inbox;
    return atomic_load_explicit(&inbox->arrivals, memory_order_relaxed) || inbox->children ||
           (inbox->first && !worker_pins_children(self));
}

static inline bool dispatch_may_bypass(const struct worker *self, const struct job *job) {
    if (LIKELY(job->seat == ANY_SEAT))
        return self->may_bypass;
    return job->seat == ANY_SPE_SEAT ? self->may_bypass && self->role == ROLE_SPE : job->seat == self->seat;
}

/* For a job that is pinned, or for which the policy has no memory. Returns false. */
bool dispatch_past_policy(TaskManager *tm, struct job *job);

/* These dispatch through a queue that the caller holds. True if dispatch_announce must follow. */

static inline bool dispatch_to_policy(TaskManager *tm, void *queue, struct job *job) {
    return LIKELY(tm->policy.ready(queue, job)) || dispatch_past_policy(tm, job);
}

static inline bool dispatch_from(TaskManager *tm, void *queue, struct job *job) {
    return UNLIKELY(job_is_pinned(job)) ? dispatch_past_policy(tm, job) : dispatch_to_policy(tm, queue, job);
}

static inline void dispatch_announce(TaskManager *tm) {
    idle_announce(tm, &tm->idle);
}

static inline void dispatch(struct worker *self, struct job *job) {
    if (dispatch_from(self->tm, self->queue, job))
        dispatch_announce(self->tm);
}

/* For up to MAX_DEAL jobs that are not pinned. Idle threads get them directly. */
void dispatch_many(struct worker *self, struct job **jobs, int count);

/* The queue for a job that a scope's owner found ready. The top-level lock is what holds the feeds. */
static inline void *dispatch_queue_of(const struct worker *self, const struct scope *scope,
                                      const struct job *job) {
    return UNLIKELY(job->seat == ANY_SPE_SEAT) && !scope->parent ? self->tm->spe_feed : scope->queue;
}

static inline bool dispatch_from_scope(struct worker *self, const struct scope *scope, struct job *job) {
    return dispatch_from(self->tm, dispatch_queue_of(self, scope, job), job);
}

/* Passes on a job that the PPE took but may not run. */
void dispatch_to_spes(struct worker *self, struct job *job);

#endif
