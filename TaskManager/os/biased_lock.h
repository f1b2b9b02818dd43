/* A lock that costs its first user no atomic operation until a second one appears. That one calls
 * biased_lock_share, which has the kernel run the fence that the first has been leaving out. */
#ifndef OS_BIASED_LOCK_H
#define OS_BIASED_LOCK_H

#include "os/lock.h"

enum { LOCK_BIASED, LOCK_BEING_SHARED, LOCK_SHARED };

/* Zeroed, it is biased. */
struct biased_lock {
    _Atomic unsigned char mode;
    atomic_bool is_first_inside;
    struct lock shared;
};

/* For a lock that may come to be shared: gives up the bias at once if the kernel could not end it later. */
void biased_lock_init(struct biased_lock *lock);

/* Any thread but the first calls this before it uses the lock. It can take some milliseconds. */
void biased_lock_share(struct biased_lock *lock);

void biased_lock_contended(struct biased_lock *lock);

static inline bool biased_lock_is_unshared(const struct biased_lock *lock) {
    return atomic_load_explicit(&lock->mode, memory_order_relaxed) == LOCK_BIASED;
}

static inline bool biased_lock_try(struct biased_lock *lock) {
    unsigned char mode = atomic_load_explicit(&lock->mode, memory_order_acquire);
    if (__builtin_expect(mode != LOCK_BIASED, 0))
        return mode == LOCK_SHARED && lock_try(&lock->shared);
    atomic_store_explicit(&lock->is_first_inside, true, memory_order_relaxed);
    /* Pairs with the membarrier in biased_lock_share: it sees this thread inside, or this sees the mode. */
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(atomic_load_explicit(&lock->mode, memory_order_relaxed) == LOCK_BIASED, 1))
        return true;
    atomic_store_explicit(&lock->is_first_inside, false, memory_order_release);
    return false;
}

static inline void biased_lock_take(struct biased_lock *lock) {
    if (!biased_lock_try(lock))
        biased_lock_contended(lock);
}

/* The mode cannot become LOCK_SHARED while the first user is inside. */
static inline void biased_lock_give(struct biased_lock *lock) {
    if (__builtin_expect(atomic_load_explicit(&lock->mode, memory_order_relaxed) == LOCK_SHARED, 0))
        lock_give(&lock->shared);
    else
        atomic_store_explicit(&lock->is_first_inside, false, memory_order_release);
}

#endif
