#include "os/biased_lock.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

static long membarrier(int command) {
    return syscall(SYS_membarrier, command, 0, 0);
}

/* Registering waits for every CPU in a threaded process, so it is left until it is needed. */
void biased_lock_init(struct biased_lock *lock) {
    long commands = membarrier(MEMBARRIER_CMD_QUERY);
    if (commands < 0 || !(commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED))
        atomic_store(&lock->mode, LOCK_SHARED);
}

void biased_lock_share(struct biased_lock *lock) {
    unsigned char biased = LOCK_BIASED;
    if (!atomic_compare_exchange_strong(&lock->mode, &biased, LOCK_BEING_SHARED))
        return;
    membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    for (unsigned attempt = 0; atomic_load(&lock->is_first_inside); attempt++)
        back_off(attempt);
    atomic_store(&lock->mode, LOCK_SHARED);
}

__attribute__((noinline)) void biased_lock_contended(struct biased_lock *lock) {
    for (unsigned attempt = 0; atomic_load(&lock->mode) != LOCK_SHARED; attempt++)
        back_off(attempt);
    lock_take(&lock->shared);
}
