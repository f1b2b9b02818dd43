/* Sleeping and waking.
 *
 * No more threads look for work than there are CPUs, and the program's own thread counts as one. So while
 * it is awake, the SPEs past the limit stand by. They are woken for a job pinned to them, when the program
 * goes to sleep in a wait, or by one of them that watches for jobs that nobody starts. */
#ifndef CORE_IDLE_H
#define CORE_IDLE_H

#include "core/worker.h"

struct idle {
    /* Read after each push, and seldom written. */
    _Alignas(FALSE_SHARING_BYTES) atomic_bool wants_news; /* new work should wake someone */
    atomic_bool has_spare_worker;                         /* and that is to work, not to watch */
    atomic_bool is_stopping;
    atomic_int awake_spes, spe_limit;

    /* Threads that are looking for work, so that a push need wake nobody. */
    _Alignas(FALSE_SHARING_BYTES) atomic_int searching;

    _Alignas(FALSE_SHARING_BYTES) atomic_bool ppe_is_helping;

    _Alignas(FALSE_SHARING_BYTES) pthread_mutex_t mutex;
    struct worker *sleepers;
    struct worker *watcher;
    atomic_int sleeping_hosts;
    atomic_int awake_devices; /* or napping while their queues run */
};

void idle_open(TaskManager *tm);

/* Makes every thread of the manager return from its loop. */
void idle_stop(TaskManager *tm);

/* Sleeping takes two steps, with one more look for work between them; idle_cancel is for when it finds
 * some. The sleeper wakes when `awaited` ends, for its inbox, and for other work if it `takes_work`. */
void idle_prepare(struct worker *self, const struct ce_task *awaited, bool takes_work);
void idle_cancel(struct worker *self);
/* False if the deadline passed first. */
bool idle_sleep(struct worker *self, int64_t deadline);

/* For a device's thread: sleeps until `deadline` or a new job, but counts as awake. */
void idle_nap(struct worker *self, int64_t deadline);

void idle_wake(struct worker *worker);
void idle_wake_watchers(TaskManager *tm, const struct ce_task *task);
void idle_wake_guests(TaskManager *tm);
void idle_find_taker(TaskManager *tm);

bool idle_is_asleep(const struct worker *worker);

/* Whether every SPE and device but the caller is asleep. */
bool idle_all_others(struct worker *self);

/* Orders a push before the load that follows it. ThreadSanitizer has no fences, and this one orders no
 * plain data, so a locked operation on the stack serves it. */
static inline void idle_fence(void) {
#ifdef __SANITIZE_THREAD__
    atomic_int unshared = 0;
    atomic_fetch_add(&unshared, 1);
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

/* Call it after giving the policy a job. */
static inline void idle_announce(TaskManager *tm, struct idle *idle) {
    /* Pairs with the fence in idle_prepare: the sleeper sees the job, or this sees the sleeper. */
    idle_fence();
    if (UNLIKELY(atomic_load_explicit(&idle->wants_news, memory_order_relaxed)) &&
        atomic_load_explicit(&idle->searching, memory_order_relaxed) == 0)
        idle_find_taker(tm);
}

/* Call these while spinning for work, and on leaving the spin for any reason but sleep. */
void idle_keep_searching(struct worker *self);
void idle_end_search(struct worker *self);

#endif
