#include "core/task/task.h"

const ce_geometry_ single_index = {{1, 1, 1}, {1, 1, 1}};

void arrivals_add(arrivals *list, struct job *job) {
    job->next = atomic_load_explicit(list, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(list, &job->next, job)) {
    }
}

struct job *arrivals_take(arrivals *list) {
    if (!atomic_load_explicit(list, memory_order_relaxed))
        return NULL;
    struct job *oldest = NULL;
    for (struct job *job = atomic_exchange_explicit(list, NULL, memory_order_acquire), *next; job;
         job = next) {
        next = job->next;
        job->next = oldest;
        oldest = job;
    }
    return oldest;
}

struct param param_of_real(double real) {
    if (real >= -0x1p63 && real < 0x1p63)
        return (struct param){(int64_t)real, real};
    return (struct param){real > 0 ? INT64_MAX : real < 0 ? INT64_MIN : 0, real};
}
