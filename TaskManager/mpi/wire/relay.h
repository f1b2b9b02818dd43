/* The traffic of one rank. It has no CPU of its own, since the workers have them all. So a thread that hands
 * it a task, ends one or looks for work takes a turn at it, and one more thread looks in between naps. */
#ifndef MPI_WIRE_RELAY_H
#define MPI_WIRE_RELAY_H

#include "containers/heap.h"
#include "core/api/backend.h"
#include "core/cpu/dispatch.h"

/* Work for whichever thread has the relay's lock, or takes it next. */
struct request {
    struct job link;
    void (*serve)(struct request *request);
};

/* Zeroed, with `step` set, it is ready to attach. */
struct relay {
    /* Deals with the arrivals and, if it `listens`, with messages. False if there were none. */
    bool (*step)(struct relay *relay, bool listens);
    struct worker *helper; /* from which a step ends and dispatches tasks */
    struct chore chore;
    struct heir heir;
    size_t annex;
    int program_cpus;       /* 1 where the program's own thread runs, or else 0 */
    atomic_bool is_dormant; /* rank 0 expects no message, so idle workers need not fight for the lock */

    _Alignas(FALSE_SHARING_BYTES) struct lock lock;
    arrivals arrivals; /* tasks that were submitted, and started ones whose bodies have run */
    arrivals requests;
    struct worker *caller; /* a thread in search of a job, which is taking its turn */
    struct job *kept;      /* for that thread */
    bool is_busy;          /* the step sets it while there is work anywhere that it knows of */
    atomic_bool is_moving; /* and this while bytes are on their way, which may need both ends to look */
    /* The step sets this to 0 while a message may come. Otherwise it is when the step needs a turn, or
     * INT64_MAX. A nap that has begun is not cut short for that. */
    int64_t due_ns;
    _Atomic int64_t task_ns;                          /* the length of the latest */
    bool was_visited, has_news, has_expected_message; /* since relay_serve last looked */
    bool naps_long;                   /* so relay_serve must be woken once a message may come */
    _Atomic int64_t quickest_turn_ns; /* of those that were timed; or 0 */
    _Atomic uint32_t is_stopping;
    atomic_int running; /* the tasks that it has dispatched, or that a GPU has */
    struct heap held;   /* those that wait for a worker */
    uint64_t held_count;
    int started_count; /* in this step, for the workers */
    struct job *started[MAX_STEAL_BATCH];
};

/* What a relay keeps in a task. */
struct errand {
    int64_t spent_ns; /* on this rank's workers */
    uint64_t fence;   /* of the bytes that it waits for */
    char *copies;     /* of its reductions, for pieces on other ranks */
    uint32_t
        final_outputs; /* on rank 0: a bit for each that a wait is going to return as this task leaves it */
};

static inline struct errand *errand_of(const struct relay *relay, const struct ce_task *task) {
    return task_annex(task, relay->annex);
}

static inline void relay_note_moving(struct relay *relay, bool is_moving) {
    atomic_store_explicit(&relay->is_moving, is_moving, memory_order_relaxed);
}

/* For an attachment's `start`. */
void relay_attach(struct relay *relay, TaskManager *tm, struct worker *helper);

void relay_close(struct relay *relay);

/* For any thread. */
void relay_submit(struct relay *relay, struct job *job);

/* For any thread, even one that has the lock. Requests are served in order, before the next step. */
void relay_request(struct relay *relay, struct request *request);
void relay_serve_requests(struct relay *relay);

/* For other uses of what a step guards. Unlocking takes a step. */
void relay_lock(struct relay *relay);
void relay_unlock(struct relay *relay);

/* For a thread that is about to leave the relay alone: takes turns for as long as they move bytes. */
void relay_push_bytes(struct relay *relay);

/* Takes steps and naps until `is_done`, which it calls with the lock; or, without one, until relay_stop. */
void relay_serve(struct relay *relay, bool (*is_done)(void *context), void *context);
void relay_stop(struct relay *relay);

/* Whether this rank has a GPU that should run the piece in place of its workers. */
bool relay_suits_gpu(const struct relay *relay, struct ce_task *task, struct piece piece);

/* For a step: makes the task arrive again once its body has run. */
void relay_adopt(struct relay *relay, struct ce_task *task);

/* For a step: dispatches a task on this rank, and adopts it. It may pass the workers' queue if none of
 * them has one waiting. Long tasks wait here for a worker, the most urgent first. */
void relay_start(struct relay *relay, struct ce_task *task, bool may_pass);

/* How long to nap after `idle_ns` without news. */
int64_t relay_nap_ns(int64_t idle_ns, bool is_busy);

#endif
