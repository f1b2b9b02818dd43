/* The private copies of one launch's reductions, while several CPU threads may run it. Each seat has one, for
 * all the parts that it works on, and nothing is merged until every thread has left.
 *
 * A launch in *shares* has a copy for each share instead: a fixed run of units, which one thread runs in one
 * go. Since copies are merged in order, its result depends on neither the timing nor the workers. */
#ifndef CORE_CPU_COPIES_H
#define CORE_CPU_COPIES_H

#include "core/cpu/view.h"

struct copies;

/* What a task's reductions mean for cutting it. */
struct copying {
    int64_t share;   /* the units in one; or 0 */
    int64_t cost_ns; /* of filling and merging one more copy; 0 if that is too little to matter */
};

/* For a task that reduces, of which the CPU workers run `units`. */
struct copying copies_plan(const struct crew *crew, struct ce_task *task, int64_t units);

/* How many parts it has work for, going by the little that is known before it runs. */
int64_t copies_most_parts(struct copying copying, struct ce_task *task, int64_t units);

/* NULL if memory runs out. */
struct copies *copies_take(struct crew *crew, struct ce_task *task, struct copying copying, struct piece all);
void copies_give(struct crew *crew, struct copies *copies);

/* Frees those that the crew has kept. */
void copies_close(struct crew *crew);

void copies_prefetch(const struct copies *copies, const struct worker *self);

/* view_open on the seat's copy. One thread of a launch may ask to work in the outputs themselves instead. */
bool copies_open_view(struct copies *copies, struct view *view, struct worker *self, bool in_place);

/* For whole shares, in place of a view. False if the task fails. */
bool copies_run_shares(struct copies *copies, struct worker *self, struct piece units);

/* Once every thread has left: how many are worth the merging. */
int64_t copies_count_mergers(const struct copies *copies);

/* Merges stripe `i` of `count` of each copy into the outputs. */
void copies_merge(const struct copies *copies, int i, int count);

#endif
