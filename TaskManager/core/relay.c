#include "core/relay.h"

#include "core/dispatch.h"
#include "os/clock.h"
#include "os/futex.h"

#include <sched.h>

/* Ranks have SPEs, so no thread of the program ever takes the guest's seat. */
void relay_attach(struct relay *relay, TaskManager *tm) {
    relay->worker = tm->seated[SEAT_GUEST];
    relay->news_ns = clock_ns();
    tm->relay = relay;
}

/* Needs the lock, and drops it. */
static struct job *take_turn(struct relay *relay, struct worker *caller, bool listens) {
    struct job *kept = NULL;
    do {
        relay->caller = kept ? NULL : caller;
        relay->kept = kept;
        if (relay->step(relay, listens))
            relay->news_ns = clock_ns();
        kept = relay->kept;
        lock_give(&relay->lock);
        /* Pairs with the fence in push: this sees the job, or its pusher gets the lock. */
        idle_fence();
    } while (atomic_load_explicit(&relay->arrivals, memory_order_relaxed) && lock_try(&relay->lock));
    return kept;
}

static void push(struct relay *relay, struct job *job) {
    job->next = atomic_load_explicit(&relay->arrivals, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&relay->arrivals, &job->next, job)) {
    }
    idle_fence();
}

static bool try_lock(struct relay *relay) {
    return !atomic_load_explicit(&relay->lock.held, memory_order_relaxed) && lock_try(&relay->lock);
}

APART void relay_submit(struct relay *relay, struct job *job) {
    push(relay, job);
    if (try_lock(relay))
        take_turn(relay, NULL, false);
}

APART struct job *relay_visit(struct worker *self, bool takes_work) {
    struct relay *relay = self->tm->relay;
    if (!try_lock(relay))
        return NULL;
    relay->was_visited = true;
    return take_turn(relay, takes_work ? self : NULL, true);
}

APART struct job *relay_finish(struct worker *self, struct ce_task *task) {
    struct errand *errand = &task->details->devices.errand;
    errand->spent_ns = clock_ns() - errand->started_ns;
    push(self->tm->relay, &task->job);
    return relay_visit(self, true);
}

void relay_lock(struct relay *relay) {
    lock_take(&relay->lock);
}

void relay_unlock(struct relay *relay) {
    take_turn(relay, NULL, false);
}

struct job *relay_take(struct relay *relay) {
    if (!atomic_load_explicit(&relay->arrivals, memory_order_relaxed))
        return NULL;
    return jobs_reversed(atomic_exchange_explicit(&relay->arrivals, NULL, memory_order_acquire));
}

void relay_start(struct relay *relay, struct ce_task *task, bool may_pass) {
    struct job *job = &task->job;
    task->details->options.is_relayed = true;
    task->details->devices.errand.started_ns = clock_ns();
    if (may_pass && relay->caller && dispatch_may_bypass(relay->caller, job)) {
        relay->kept = job;
        relay->caller = NULL;
    } else {
        dispatch(relay->worker, job);
    }
}

int64_t relay_nap_ns(int64_t idle_ns, bool is_busy) {
    return ce_least_(MIN_RELAY_NAP_NS + idle_ns / RELAY_NAP_DIVISOR,
                     is_busy ? MAX_BUSY_RELAY_NAP_NS : MAX_RELAY_NAP_NS);
}

/* A thread that waits for something looks for a while before it naps. The one that only fills in for the
 * workers would take a CPU from them, so it naps at once, and for longer while they visit. */
void relay_serve(struct relay *relay, bool (*is_done)(void *context), void *context) {
    for (int64_t start = clock_ns(); !atomic_load(&relay->is_stopping);) {
        relay_lock(relay);
        int64_t now = clock_ns(), idle_ns = now - (relay->news_ns > start ? relay->news_ns : start);
        int64_t nap_ns = relay_nap_ns(idle_ns, relay->is_busy || is_done);
        if (is_done && is_done(context)) {
            relay_unlock(relay);
            return;
        }
        if (!is_done && relay->was_visited)
            nap_ns = MAX_BUSY_RELAY_NAP_NS;
        relay->was_visited = is_done;
        take_turn(relay, NULL, true);
        if (is_done && idle_ns < (int64_t)DEFAULT_SPIN_US * 1000)
            sched_yield();
        else
            futex_wait(&relay->is_stopping, false, clock_ns() + nap_ns);
    }
}

void relay_stop(struct relay *relay) {
    atomic_store(&relay->is_stopping, true);
    futex_wake(&relay->is_stopping);
}
