/* A piece of an index space: some of the groups along its outermost axis. With slices, a piece needs only
 * part of each entry, so a task can pass through a small memory, or be shared between two. */
#ifndef CORE_PIECE_H
#define CORE_PIECE_H

#include "core/task.h"

/* With no groups, it stands for the whole task. */
struct piece {
    int64_t first, end;
};

#define WHOLE_TASK ((struct piece){0, 0})

/* The outermost axis with more than one group, or x. */
int piece_axis(const ce_geometry_ *geometry);

/* Whether pieces of the task write ranges that are apart. */
bool piece_can_cut(struct ce_task *task);

/* The range of entry `i` that the piece uses. */
struct range piece_range(struct ce_task *task, int list, uint32_t i, struct piece piece);

#endif
