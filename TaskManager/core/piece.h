/* A piece of an index space: some of the groups along its outermost axis. With slices, a piece needs only
 * part of each entry, so a task can pass through a small memory, or be shared between two. */
#ifndef CORE_PIECE_H
#define CORE_PIECE_H

#include "core/task.h"

/* The outermost axis with more than one group, or x. */
int piece_axis(const ce_geometry_ *geometry);

/* Whether pieces of the task write ranges that are apart. */
bool piece_can_cut(struct ce_task *task);

/* The same for CPUs, where each piece may also have a copy of a reduction. */
bool piece_can_share(struct ce_task *task);

/* The units (see task_units) that are to run in this memory. */
struct piece piece_units(const struct ce_task *task);

/* The range of entry `i` that the piece uses. */
struct range piece_range(struct ce_task *task, int list, uint32_t i, struct piece piece);

#endif
