/* On a device, each item has a copy of the reductions. That shows only if an item reads one before a phase's
 * end and writes it after. Such outputs are "held": their bytes are swapped with the item's stack. */
#ifndef CORE_CPU_HELD_H
#define CORE_CPU_HELD_H

#include "core/task/task.h"

/* The held outputs of the group that `group` is at. A copy has their slices one after another. */
struct held {
    const struct ce_task *task;
    const SchedTask *group;
    uint32_t outputs; /* as in struct reading */
};

/* Those of `outputs` that are reductions. */
uint32_t held_reductions(const struct ce_task *task, uint32_t outputs);

size_t held_copy_bytes(const struct held *held);
void held_start_copy(const struct held *held, char *copy);
void held_merge_copy(const struct held *held, int simd_level, char *total, char *copy);

/* From the outputs to a copy, and back. */
void held_save(const struct held *held, char *copy);
void held_restore(const struct held *held, char *copy);

#endif
