/* Chooses the form of a launch, and so its vector loop (see <ceria/detail/vector_loops.h>).
 *
 * A loop needs one stride for each list. So a thread *spreads* a scalar input into a short array of copies of
 * it, and a scalar reduction into an array of partial results, which are independent as a vector's lanes are.
 */
#ifndef CORE_TASK_FORM_H
#define CORE_TASK_FORM_H

#include "core/task/task.h"

/* For a task with details, in the host's memory. Nothing is spread unless it `may_spread`. */
void form_find(ce_form_ *form, struct ce_task *task, bool may_spread);

static inline bool form_spreads(const ce_form_ *form, int list, uint32_t i) {
    return i < 32 && form->spread[list] >> i & 1;
}

/* The room for all the arrays. */
static inline size_t form_spread_bytes(const ce_form_ *form) {
    int strides = 0;
    for (int list = 0; list < LISTS && UNLIKELY(form->strip); list++)
        strides += __builtin_popcount(form->spread[list]) * form->strides[list];
    return (size_t)strides * (size_t)form->strip;
}

/* Makes the arrays in `room`, and points those of `entries`, the inputs and then the outputs, at them. */
void form_spread(const ce_form_ *form, struct ce_task *task, ce_buffer_ *entries, char *room);

/* Merges each reduction's array, among `outputs`, into its entry in `targets`. The array is then spoilt,
 * unless the thread `goes_on`. */
void form_collect(const ce_form_ *form, struct ce_task *task, const ce_buffer_ *outputs,
                  const ce_buffer_ *targets, bool goes_on);

#endif
