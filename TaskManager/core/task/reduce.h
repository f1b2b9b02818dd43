/* What every backend needs to combine the private copies of a reduction. */
#ifndef CORE_TASK_REDUCE_H
#define CORE_TASK_REDUCE_H

#include "core/task/combine.h"
#include "core/task/task.h"

CE_EXTERN_TASK(combine);

size_t reduction_element_bytes(struct entry_mode mode);

/* Writes the element that changes no result. */
void reduction_identity(struct entry_mode mode, void *element);

/* The room for a private copy of an output, which is 0 unless it is a reduction; and for those of all. */
size_t reduction_copy_bytes(struct ce_task *task, uint32_t output);
size_t reduction_all_copy_bytes(struct ce_task *task);

/* A float that grows far beyond its terms stops growing, so a thread sums so many units at a time, and adds
 * up those blocks as doubles. INT64_MAX for a task that needs none of that. */
int64_t reduction_block_units(struct ce_task *task);

static inline bool reduction_sums_floats(struct entry_mode mode) {
    return mode.reduction == CE_SUM && mode.type == CE_FLOAT;
}

/* Moves a copy's sums into `totals`; and at the end, back. */
void reduction_end_block(ce_buffer_ copy, double *totals);
void reduction_end_blocks(ce_buffer_ copy, const double *totals);

/* These two work in host memory. */
void reduction_start_copy(struct entry_mode mode, ce_buffer_ copy);
void reduction_merge_copy(int simd_level, struct entry_mode mode, ce_buffer_ output, ce_buffer_ copy);

#endif
