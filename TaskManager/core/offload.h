/* Takes one task through the directory to a device. Each is for the device's own thread. */
#ifndef CORE_OFFLOAD_H
#define CORE_OFFLOAD_H

#include "core/directory.h"
#include "core/worker.h"

/* Describes a task with details for a backend, all but its entries' locations. */
struct device_call offload_describe(const struct worker *self, struct ce_task *task,
                                    struct device_entry *entries);

/* Queues the task, or fails it; either way a mark must pass before it ends. False if it has done neither,
 * because the task needs offload_alone. */
bool offload_enqueue(struct worker *self, struct ce_task *task, struct preparation *preparation, int ticket);

/* Runs a ready task to its end on an empty queue: one that is timed or split, that needs memory rearranged,
 * or that fits only piece by piece. False if it is the SPEs that will finish it. */
bool offload_alone(struct worker *self, struct ce_task *task);

/* One step of a wait for the device that has lasted `idle_ns`. */
void offload_pause(struct worker *self, int64_t idle_ns);

#endif
