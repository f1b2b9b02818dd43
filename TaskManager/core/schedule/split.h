/* How an index space is cut: into pieces for executors, parts for CPU workers, and the claims that a thread
 * makes on a part. It is arithmetic alone, so that `ceria replay` cuts as the runtime does. */
#ifndef CORE_SCHEDULE_SPLIT_H
#define CORE_SCHEDULE_SPLIT_H

#include "core/task/task.h"
#include "tuning.h"

/* Of `all`, what falls to the weights from `first` up to `end`, of `total`. Earlier ones are rounded up. */
struct piece split_by_weight(struct piece all, int64_t first, int64_t end, int64_t total);

/* Part `i` of `count`. Long ones are aligned for vectors. */
struct piece split_part(struct piece all, int i, int count);

/* The same in whole steps, of which there are at least `count`. The last may be short. */
struct piece split_part_in_steps(struct piece all, int64_t step, int i, int count);

/* The time for which a launch must last to be worth cutting into parts for `workers`. */
static inline int64_t split_worthwhile_ns(int workers) {
    return (int64_t)WORTHWHILE_PART_NS * (workers + 1);
}

/* What one thread knows of a part. */
struct pace {
    int64_t done;            /* units that it has run */
    int64_t timed, timed_ns; /* of those */
    bool is_alone;           /* no other thread can claim yet */
};

/* How many units the thread has been running in `ns`. */
int64_t split_units_in(const struct pace *pace, int64_t ns);

/* How many units it should claim next. */
int64_t split_claim(const struct pace *pace, int64_t left);

/* Whether, having made `claim`, it should open the part to other threads. That takes more while every worker
 * is busy with a part of its own. */
bool split_should_open(const struct pace *pace, struct piece part, struct piece claim, bool are_all_busy);

#endif
