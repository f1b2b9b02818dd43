/* How a task's entries share a local store. */
#ifndef CELL_PLAN_H
#define CELL_PLAN_H

#include "cell/stream.h"

struct plan {
    int count;
    struct stream *streams; /* the inputs, then the outputs; these and the next three are in spu->scratch */
    ce_buffer_ *buffers;
    ce_slice *slices, *layouts;
    int64_t strip_groups;
    bool is_double_buffered;
    bool gathers; /* some inputs stay in main memory, behind the software cache */
    void *local_memory;
};

/* For rows of up to `row_groups`. Fails the task if it cannot fit. */
void plan_make(struct plan *plan, struct spu *spu, int64_t row_groups);

#endif
