#include "core/cpu/turn.h"

#include "os/clock.h"
#include "os/thread.h"

void turn_take(struct crew *crew) {
    struct turn *turn = &crew->turn;
    atomic_store_explicit(&turn->is_taken_unlocked, true, memory_order_relaxed);
    /* Pairs with biased_lock_share, which each guest calls first: it sees that store, or this sees the guest.
     */
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(biased_lock_is_unshared(&crew->graph->root.lock)))
        return;
    atomic_store_explicit(&turn->is_taken_unlocked, false, memory_order_relaxed);
    if (UNLIKELY(!lock_try(&turn->lock))) {
        turn->is_wanted = true;
        lock_take(&turn->lock);
        turn->is_wanted = false;
    }
    turn->left_since_ns = 0;
    atomic_store_explicit(&turn->is_opener_away, false, memory_order_relaxed);
}

void turn_give(struct turn *turn) {
    if (LIKELY(atomic_load_explicit(&turn->is_taken_unlocked, memory_order_relaxed)))
        atomic_store_explicit(&turn->is_taken_unlocked, false, memory_order_release);
    else
        lock_give(&turn->lock);
}

static bool has_opener_stayed_away(struct worker *guest, struct turn *turn) {
    enum { ASLEEP_DIVISOR = 10 }; /* a thread that uses less of its time than this only polls */
    struct timespec used;
    if (bystander_has_ended(guest->crew->seated[SEAT_PPE]->thread_id))
        return true;
    int64_t now = clock_ns();
    int64_t cpu_ns =
        clock_gettime(turn->opener_clock, &used) == 0 ? used.tv_sec * NS_PER_SECOND + used.tv_nsec : 0;
    if (!turn->left_since_ns) {
        turn->left_since_ns = now;
        turn->opener_cpu_ns = cpu_ns;
    }
    int64_t left_ns = now - turn->left_since_ns;
    bool is_all_asleep =
        cpu_ns - turn->opener_cpu_ns < left_ns / ASLEEP_DIVISOR && idle_all_others(&guest->sleeper);
    return left_ns >= (is_all_asleep ? IDLE_OPENER_PATIENCE_NS : BUSY_OPENER_PATIENCE_NS);
}

struct job *turn_stand_in(struct worker *guest) {
    struct turn *turn = &guest->crew->turn;
    const struct worker *ppe = guest->crew->seated[SEAT_PPE];
    if (turn->is_taken_unlocked || turn->is_wanted || !lock_try(&turn->lock))
        return NULL;
    guest->seat = SEAT_PPE;
    guest->queue = ppe->queue;
    guest->inbox = ppe->inbox;
    bool has_jobs = worker_has_pinned_jobs(guest);
    if (has_jobs && !turn->is_opener_away)
        turn->is_opener_away = has_opener_stayed_away(guest, turn);
    struct job *job = has_jobs && turn->is_opener_away ? inbox_take(guest->inbox, &guest->spawner) : NULL;
    if (!job)
        turn_step_down(guest);
    return job;
}

void turn_step_down(struct worker *guest) {
    struct worker *ppe = guest->crew->seated[SEAT_PPE];
    atomic_fetch_add_explicit(&ppe->tasks_run, atomic_exchange(&guest->tasks_run, 0), memory_order_relaxed);
    guest->seat = NO_SEAT;
    guest->queue = NULL;
    guest->inbox = &guest->own_inbox;
    lock_give(&guest->crew->turn.lock);
}

bool turn_is_vacant(const struct crew *crew) {
    return crew->turn.is_opener_away && !crew->turn.is_wanted && !crew->turn.lock.held &&
           crew->seated[SEAT_PPE]->own_inbox.arrivals;
}
