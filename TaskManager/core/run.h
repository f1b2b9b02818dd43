/* Runs one job on the calling thread. */
#ifndef CORE_RUN_H
#define CORE_RUN_H

#include "core/worker.h"

/* These two return a job that the caller should run next, or NULL. */
struct job *run_job(struct worker *self, struct job *job);

/* For a task whose body has run everywhere: sends it to its post, or ends it. */
struct job *run_finish(struct worker *self, struct ce_task *task);

/* Runs the indices of `call`, whose frame is filled in. False, with the task failed, if one fails. */
bool run_indices(struct worker *self, struct ce_task *task, ce_call_ *call);

/* Fills in a call for index (0, 0, 0) on the task's own buffers. */
void run_prepare_call(const struct worker *self, struct ce_task *task, ce_call_ *call);

#endif
