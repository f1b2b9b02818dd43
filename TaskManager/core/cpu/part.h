/* A part is the job by which one CPU worker gets some of an index space. launch.c makes and runs them. */
#ifndef CORE_CPU_PART_H
#define CORE_CPU_PART_H

#include "core/task/task.h"
#include "tuning.h"

/* What a part is. Launches in a loop tend to repeat it, and then it stays in its worker's cache. */
struct part_plan {
    struct ce_task *task;
    /* The task's, to fetch along with it. */
    const struct details *details;
    const ce_slice *slices[LISTS];
    struct parts *parts;
    struct piece units;
    int64_t part_count;
    /* For a task that reduces; see copies.h. */
    struct copies *copies;
    int64_t share, copy_ns;
};

struct part {
    _Alignas(FALSE_SHARING_BYTES) struct job job;
    _Atomic int64_t next; /* the first unit that nobody has claimed */
    atomic_int users;     /* the threads at work here, and the job while it is queued */
    bool counts_task;
    bool merges; /* a stripe of the copies, once all the units have run */
    _Alignas(FALSE_SHARING_BYTES) struct part_plan plan;
};

/* All of one task's. */
struct parts {
    int capacity;
    _Alignas(FALSE_SHARING_BYTES) atomic_int unfinished;
    struct part at[];
};

/* For any job. */
static inline struct ce_task *job_task(struct job *job) {
    return job->kind == JOB_PART ? ((struct part *)job)->plan.task : (struct ce_task *)job;
}

/* It may be negative. */
static inline int64_t part_unclaimed(const struct part *part) {
    return part->plan.units.end - atomic_load_explicit(&part->next, memory_order_relaxed);
}

#endif
