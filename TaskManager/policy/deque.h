/* The lock-free deque of Chase and Lev: its owner pushes and pops at the bottom, thieves take the top. */
#ifndef POLICY_DEQUE_H
#define POLICY_DEQUE_H

#include "os/error.h"
#include "policy/policy.h"
#include "tuning.h"

#include <stdatomic.h>

struct ring {
    struct ring *outgrown; /* a thief may still be reading it */
    int64_t mask;
    _Atomic(struct job *) slots[];
};

/* Zeroed, it is empty. */
struct deque {
    /* Thieves write this. */
    _Alignas(FALSE_SHARING_BYTES) _Atomic int64_t top;
    /* The owner writes these, and thieves read them. */
    _Alignas(FALSE_SHARING_BYTES) _Atomic int64_t bottom;
    _Atomic(struct ring *) ring;
    /* The owner alone uses these, so that it need not fetch a line that thieves have touched. */
    _Alignas(FALSE_SHARING_BYTES) int64_t own_bottom;
    int64_t full_at, known_top;
    struct ring *own_ring;
};

/* Owner only, for up to MAX_STEAL_BATCH jobs. False if memory runs out. */
bool deque_push_all(struct deque *deque, struct job *const *jobs, int count);

bool deque_push_when_full(struct deque *deque, struct job *job);

/* Takes the oldest job, or NULL. */
struct job *deque_steal(struct deque *victim);

/* Takes the oldest jobs of a deque that nobody pops: all divided by `divisor`, up to MAX_STEAL_BATCH.
 * Returns the first, or NULL, and pushes the others on `own`. */
struct job *deque_steal_batch(struct deque *victim, int64_t divisor, struct deque *own);

void deque_close(struct deque *deque);

/* Grows with each push on a deque that nobody pops. */
static inline int64_t deque_bottom(struct deque *deque) {
    return atomic_load_explicit(&deque->bottom, memory_order_relaxed);
}

/* It may be out of date, and is -1 while the owner pops an empty deque. */
static inline int64_t deque_size(struct deque *deque) {
    return deque_bottom(deque) - atomic_load_explicit(&deque->top, memory_order_relaxed);
}

static inline bool deque_is_empty(struct deque *deque) {
    return deque_size(deque) <= 0;
}

static inline _Atomic(struct job *) *ring_slot(struct ring *ring, int64_t i) {
    return &ring->slots[i & ring->mask];
}

static inline void deque_publish(struct deque *deque, int64_t bottom) {
    deque->own_bottom = bottom;
    /* Pairs with a thief's load of `bottom`, which would otherwise see a job half set up. */
    atomic_store_explicit(&deque->bottom, bottom, memory_order_release);
}

/* Owner only. False if memory runs out. */
static inline bool deque_push(struct deque *deque, struct job *job) {
    int64_t bottom = deque->own_bottom;
    if (UNLIKELY(bottom >= deque->full_at))
        return deque_push_when_full(deque, job);
    atomic_store_explicit(ring_slot(deque->own_ring, bottom), job, memory_order_relaxed);
    deque_publish(deque, bottom + 1);
    return true;
}

/* Owner only. Takes the newest job, or NULL. */
static inline struct job *deque_pop(struct deque *deque) {
    int64_t last = deque->own_bottom - 1;
    if (last < deque->known_top)
        return NULL;
    /* Sequentially consistent with a thief's loads of `top` and `bottom`, or both could take one job. */
    atomic_store(&deque->bottom, last);
    int64_t top = atomic_load(&deque->top);
    struct job *job = atomic_load_explicit(ring_slot(deque->own_ring, last), memory_order_relaxed);
    if (LIKELY(top < last)) {
        deque->own_bottom = last;
        return job;
    }
    if (top > last || !atomic_compare_exchange_strong(&deque->top, &top, last + 1))
        job = NULL;
    deque->known_top = last + 1;
    deque_publish(deque, last + 1);
    return job;
}

#endif
