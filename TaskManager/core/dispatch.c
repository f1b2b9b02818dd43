#include "core/dispatch.h"

#include "core/choose.h"
#include "core/relay.h"

APART void dispatch_to_inbox(TaskManager *tm, int seat, struct job *job) {
    struct worker *worker = tm->seated[seat];
    job->next = atomic_load_explicit(&worker->own_inbox.arrivals, memory_order_relaxed);
    /* Sequentially consistent with idle_prepare, or the worker could sleep on a full inbox. */
    while (!atomic_compare_exchange_weak(&worker->own_inbox.arrivals, &job->next, job)) {
    }
    idle_wake(worker);
    if (seat == SEAT_PPE && UNLIKELY(tm->turn.is_opener_away))
        idle_wake_guests(tm);
}

APART bool dispatch_past_policy(TaskManager *tm, void *queue, struct job *job) {
    if (job->seat == RELAY_SEAT) {
        relay_submit(tm->relay, job);
        return false;
    }
    if (job->seat == UNCHOSEN_SEAT) {
        choose_seat(tm, (struct ce_task *)job);
        return dispatch_from(tm, queue, job);
    }
    if (job_is_pinned(job)) {
        dispatch_to_inbox(tm, job->seat, job);
        return false;
    }
    aside_add(tm, job);
    return true;
}

APART void dispatch_many(struct worker *self, struct job **jobs, int count) {
    TaskManager *tm = self->tm;
    if (count <= CE_MAX_DEAL) {
        tm->policy.deal(self->queue, jobs, NULL, count);
    } else if (tm->policy.ready_in_bulk(self->queue, jobs, count)) {
        dispatch_announce(tm);
        return;
    }
    bool is_shared = false;
    for (int i = 0; i < count; i++)
        is_shared |= jobs[i] && dispatch_from(tm, self->queue, jobs[i]);
    if (is_shared)
        dispatch_announce(tm);
}

struct job *jobs_reversed(struct job *jobs) {
    struct job *oldest = NULL;
    while (jobs) {
        struct job *job = jobs;
        jobs = job->next;
        job->next = oldest;
        oldest = job;
    }
    return oldest;
}

static void sort_arrivals(struct worker *self) {
    struct inbox *inbox = self->inbox;
    struct job *jobs = jobs_reversed(atomic_exchange_explicit(&inbox->arrivals, NULL, memory_order_acquire));
    while (jobs) {
        struct job *job = jobs;
        jobs = job->next;
        bool is_child = !job_is_pinned(job) || task_scope((struct ce_task *)job) != &self->tm->root;
        if (is_child) {
            struct job **link = &inbox->children;
            while (*link && inbox_rank(*link) > inbox_rank(job))
                link = &(*link)->next;
            job->next = *link;
            *link = job;
        } else {
            job->next = NULL;
            *(inbox->first ? &inbox->last->next : &inbox->first) = job;
            inbox->last = job;
        }
    }
}

APART struct job *inbox_take(struct worker *self) {
    struct inbox *inbox = self->inbox;
    if (atomic_load_explicit(&inbox->arrivals, memory_order_relaxed))
        sort_arrivals(self);
    struct job **list = inbox_next_list(self);
    struct job *job = list ? *list : NULL;
    if (job)
        *list = job->next;
    return job;
}

RARE void dispatch_to_spes(struct worker *self, struct job *job) {
    struct scope *root = &self->tm->root;
    scope_lock(root);
    bool is_shared = dispatch_from_scope(self, root, job);
    scope_unlock(root);
    if (is_shared)
        dispatch_announce(self->tm);
}
