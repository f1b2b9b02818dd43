/* A lock for sections that are nearly always short and uncontended: unlocking is a plain store. */
#ifndef OS_LOCK_H
#define OS_LOCK_H

#include "os/sanitizer.h"

#include <stdatomic.h>
#include <stdbool.h>

struct lock {
    atomic_bool held;
};

/* Waits a little longer at each `attempt`, from 0: spinning, then yielding, then sleeping. */
void back_off(unsigned attempt);

void lock_contended(struct lock *lock);

static inline bool lock_try(struct lock *lock) {
    if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        return false;
    sanitizer_meet(lock);
    return true;
}

static inline void lock_take(struct lock *lock) {
    if (!lock_try(lock))
        lock_contended(lock);
}

static inline void lock_give(struct lock *lock) {
    sanitizer_meet(lock);
    atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
