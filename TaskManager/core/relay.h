/* The traffic of one rank. It has no CPU of its own, since the workers have them all. So a thread that hands
 * it a task, ends one or looks for work takes a turn at it, and one more thread looks in between naps. */
#ifndef CORE_RELAY_H
#define CORE_RELAY_H

#include "core/worker.h"

/* Zeroed, with `step` set, it is ready for a manager to attach. */
struct relay {
    /* Deals with relay_take's tasks and, if it `listens`, with messages. False if there were none. */
    bool (*step)(struct relay *relay, bool listens);
    struct worker *worker; /* the seat from which a step ends and dispatches tasks */

    _Alignas(FALSE_SHARING_BYTES) struct lock lock;
    _Atomic(struct job *) arrivals;
    struct worker *caller;      /* a thread in search of a job, which is taking its turn */
    struct job *kept;           /* for that thread */
    bool is_busy;               /* the step sets it while there is work anywhere that it knows of */
    bool is_moving;             /* and this while bytes are on their way, which may need both ends to look */
    _Atomic int64_t task_ns;    /* the length of the latest */
    bool was_visited, has_news; /* since relay_serve last looked */
    _Atomic uint32_t is_stopping;
    int started_count; /* in this step, for the workers */
    struct job *started[MAX_STEAL_BATCH];
};

void relay_attach(struct relay *relay, TaskManager *tm);

/* Any thread may call these. The last two return a job that `self` should run next, or NULL. */

/* For a ready task with RELAY_SEAT. */
void relay_submit(struct relay *relay, struct job *job);
/* For a task that relay_start has started, and whose body has run. */
struct job *relay_finish(struct worker *self, struct ce_task *task);
/* For an idle thread, which may or may not take work. */
struct job *relay_visit(struct worker *self, bool takes_work);

/* For a worker that is about to sleep. */
void relay_hand_over(struct relay *relay);

/* For other uses of what a step guards. Unlocking takes a step. */
void relay_lock(struct relay *relay);
void relay_unlock(struct relay *relay);

/* Takes steps and naps until `is_done`, which it calls with the lock; or, without one, until relay_stop. */
void relay_serve(struct relay *relay, bool (*is_done)(void *context), void *context);
void relay_stop(struct relay *relay);

/* These two are for a step. */

/* The tasks that were submitted or have finished, oldest first. */
struct job *relay_take(struct relay *relay);
/* Gives a placed task to this rank's workers. It may pass the queue if none of them has one waiting. */
void relay_start(struct relay *relay, struct ce_task *task, bool may_pass);

/* How long to nap after `idle_ns` without news. */
int64_t relay_nap_ns(int64_t idle_ns, bool is_busy);

#endif
