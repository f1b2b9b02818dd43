/* The buffers that the manager knows by address: its allocations, and those that stay on a device. */
#ifndef CORE_BUFFERS_H
#define CORE_BUFFERS_H

#include "core/task.h"

#include <pthread.h>

struct buffers {
    pthread_mutex_t mutex;
    struct range_map allocations, kept;
    _Alignas(FALSE_SHARING_BYTES) atomic_size_t acquired_count;
};

void buffers_open(struct buffers *buffers);

/* Brings kept buffers home, and frees the allocations. */
ce_status buffers_close(TaskManager *tm);

static inline bool buffers_are_acquired(const struct buffers *buffers) {
    return atomic_load_explicit(&buffers->acquired_count, memory_order_relaxed) > 0;
}

/* Fails if the task declares bytes that the host has acquired. */
ce_status buffers_check_released(struct buffers *buffers, struct ce_task *task);

/* Whether any of `range` is kept or scratch. */
bool buffers_is_kept(struct buffers *buffers, struct range range);

/* Gives `range` back to the host, except what is kept or scratch. directory_await_arrivals must follow. */
ce_status buffers_return_unkept(TaskManager *tm, struct range range);

#endif
