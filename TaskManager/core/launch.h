/* Shares an index space among CPU threads. Each worker has a part of its own, the same one in every launch
 * of that size, so its data stays in its cache; when that is done, it takes from the others' parts. */
#ifndef CORE_LAUNCH_H
#define CORE_LAUNCH_H

#include "core/worker.h"

/* Each returns a job that the caller should run next, or NULL. The last thread to leave ends the task. */
struct job *launch_start(struct worker *self, struct ce_task *task);
struct job *launch_help(struct worker *self, struct job *helper);

#endif
