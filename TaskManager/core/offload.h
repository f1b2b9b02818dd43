#ifndef CORE_OFFLOAD_H
#define CORE_OFFLOAD_H

#include "core/worker.h"

/* Runs a task on the calling worker's device. A body that fails is the task's failure, not the call's. */
ce_status offload_task(struct worker *self, struct ce_task *task);

/* Describes a task with details for a backend, all but its entries' locations. */
struct device_call offload_describe(const struct worker *self, struct ce_task *task,
                                    struct device_entry *entries);

#endif
