/* Sends ready jobs on their way: pinned ones to a worker's inbox, the others to the policy. */
#ifndef CORE_DISPATCH_H
#define CORE_DISPATCH_H

#include "core/manager.h"

/* Any thread may call it. It wakes the worker. */
void dispatch_to_inbox(TaskManager *tm, int seat, struct job *job);

/* Turns round a list that was pushed newest first. */
struct job *jobs_reversed(struct job *jobs);

/* The next job in the caller's inbox, or NULL. */
struct job *inbox_take(struct worker *self);

/* Children of younger parents go first, which keeps stacks shallow. A thread with a full stack runs only
 * those of its own task or a younger one: the youngest waiting task can then always go on, so none hangs. */
static inline int64_t inbox_rank(const struct job *job) {
    bool is_harmless = !job_is_pinned(job) || job->kind == JOB_POST; /* it is set aside, or never waits */
    return is_harmless ? INT64_MAX : task_scope((const struct ce_task *)job)->pinned_since;
}

/* The list with the next job that the thread may run, or NULL. */
static inline struct job **inbox_next_list(struct worker *self) {
    struct inbox *inbox = self->inbox;
    bool is_full = worker_pins_children(self);
    if (inbox->children && (!is_full || inbox_rank(inbox->children) >= self->scope->pinned_since))
        return &inbox->children;
    const struct ce_task *first = (struct ce_task *)inbox->first;
    /* No child needs a top-level job, and a waiting task may hold a lock that this one wants. */
    bool must_wait =
        first && self->scope->parent && (is_full || task_is_host(first) || first->job.kind == JOB_POST);
    return first && !must_wait ? &inbox->first : NULL;
}

static inline bool inbox_may_have_jobs(struct worker *self) {
    return atomic_load_explicit(&self->inbox->arrivals, memory_order_relaxed) || inbox_next_list(self);
}

static inline bool dispatch_may_bypass(const struct worker *self, const struct job *job) {
    if (LIKELY(job->seat == ANY_SEAT))
        return self->may_bypass;
    return job->seat == ANY_SPE_SEAT ? self->may_bypass && self->role == ROLE_SPE : job->seat == self->seat;
}

/* For a job that is pinned, or for which the policy has no memory. The result is as below. */
bool dispatch_past_policy(TaskManager *tm, void *queue, struct job *job);

/* These dispatch through a queue that the caller holds. True if dispatch_announce must follow. */

static inline bool dispatch_to_policy(TaskManager *tm, void *queue, struct job *job) {
    return LIKELY(tm->policy.ready(queue, job)) || dispatch_past_policy(tm, queue, job);
}

static inline bool dispatch_from(TaskManager *tm, void *queue, struct job *job) {
    return UNLIKELY(job_is_pinned(job)) ? dispatch_past_policy(tm, queue, job)
                                        : dispatch_to_policy(tm, queue, job);
}

static inline void dispatch_announce(TaskManager *tm) {
    idle_announce(tm, &tm->idle);
}

static inline void dispatch(struct worker *self, struct job *job) {
    if (dispatch_from(self->tm, self->queue, job))
        dispatch_announce(self->tm);
}

/* For up to MAX_STEAL_BATCH jobs that are not pinned. Idle threads get them directly, if they are few. */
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
