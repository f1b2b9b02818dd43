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
           (inbox->first && !self->scope->pins_children);
}

static inline bool dispatch_suits(const struct worker *self, const struct job *job) {
    if (LIKELY(job->seat == ANY_SEAT))
        return self->role != ROLE_DEVICE;
    return job->seat == ANY_SPE_SEAT ? self->role == ROLE_SPE : job->seat == self->seat;
}

static inline bool dispatch_may_bypass(const struct worker *self, const struct job *job) {
    return self->tm->policy.allows_bypass && dispatch_suits(self, job);
}

/* Dispatches from `seat`, which the caller holds. True if dispatch_announce must follow. */
static inline bool dispatch_from(TaskManager *tm, int seat, struct job *job) {
    if (UNLIKELY(job->seat >= 0)) {
        dispatch_to_inbox(tm, job->seat, job);
        return false;
    }
    if (LIKELY(tm->policy.ready(tm->policy_state, seat, job)))
        return true;
    dispatch_to_inbox(tm, tm->machine.spes ? SEAT_FIRST_SPE : SEAT_PPE, job); /* needs no memory */
    return false;
}

static inline bool dispatch_quietly(struct worker *self, struct job *job) {
    return dispatch_from(self->tm, self->seat, job);
}

static inline void dispatch_announce(TaskManager *tm) {
    idle_announce(tm, &tm->idle);
}

static inline void dispatch(struct worker *self, struct job *job) {
    if (dispatch_quietly(self, job))
        dispatch_announce(self->tm);
}

/* For a task that its scope's owner found ready. The top-level lock is what holds the feeds. */
static inline bool dispatch_from_scope(struct worker *self, const struct scope *scope, struct job *job) {
    int feed = job->seat == ANY_SPE_SEAT ? SEAT_SPE_FEED : SEAT_FEED;
    return dispatch_from(self->tm, scope->parent ? self->seat : feed, job);
}

/* Passes on a job that the PPE took but may not run. */
void dispatch_to_spes(struct worker *self, struct job *job);

#endif
