/* What every backend needs to combine the private copies of a reduction. */
#ifndef CORE_REDUCE_H
#define CORE_REDUCE_H

#include "core/backend.h"
#include "core/combine.h"

CE_EXTERN_TASK(combine);

size_t reduction_element_bytes(struct entry_mode mode);

/* Writes the element that changes no result. */
void reduction_identity(struct entry_mode mode, void *element);

/* These two work in host memory. */
void reduction_start_copy(struct entry_mode mode, ce_buffer_ copy);
void reduction_merge_copy(const TaskManager *tm, struct entry_mode mode, ce_buffer_ output, ce_buffer_ copy);

#endif
