#include "os/lock.h"

#include "os/cpu.h"

#include <sched.h>
#include <time.h>

enum { SPINS = 64, YIELDS = 64, NAP_NS = 100000 };

void back_off(unsigned attempt) {
    if (attempt < SPINS)
        cpu_relax();
    else if (attempt < SPINS + YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

__attribute__((noinline)) void lock_contended(struct lock *lock) {
    for (unsigned attempt = 0; atomic_load_explicit(&lock->held, memory_order_relaxed) || !lock_try(lock);
         attempt++)
        back_off(attempt);
}
