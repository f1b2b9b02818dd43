/* Shares an index space among CPU threads. Each worker is offered a part of its own, the same one in every
 * launch of that size, so that its data stays in its cache. A part is a job, and one that proves long is
 * queued again while it runs, for idle threads to join. */
#ifndef CORE_LAUNCH_H
#define CORE_LAUNCH_H

#include "core/worker.h"

/* Each returns a job that the caller should run next, or NULL. The last thread to leave ends the task. */
struct job *launch_start(struct worker *self, struct ce_task *task);
struct job *launch_run_part(struct worker *self, struct job *job);

/* Lets a spawner hand out the parts of a ready task with details, and saves a worker's turn at that. Needs
 * the scope's lock. False if the task must be dispatched as usual; or else dispatch_announce must follow. */
bool launch_from_scope(struct worker *self, const struct scope *scope, struct ce_task *task);

/* Gives the first `units` to the SPEs, while the calling device runs the rest. False if memory runs out. */
bool launch_beside_device(struct worker *self, struct ce_task *task, int64_t units);

/* For that device, when it is done. True if the SPEs are too, so that the caller must finish the task. */
bool launch_leave(struct ce_task *task);

/* For any job: its task, and what a policy may know of it. */
struct ce_task *launch_task_of(struct job *job);
ce_job launch_summary(struct job *job);

#endif
