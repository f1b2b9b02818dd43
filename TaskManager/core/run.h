/* Runs one job on the calling thread. */
#ifndef CORE_RUN_H
#define CORE_RUN_H

#include "core/worker.h"

/* These two return a job that the caller should run next, or NULL. */
struct job *run_job(struct worker *self, struct job *job);

/* For a task whose body has run everywhere: sends it to its post, or ends it. */
struct job *run_finish(struct worker *self, struct ce_task *task);

/* run_job for the first job after a steal, which may have to be timed. */
struct job *run_stolen_job(struct worker *self, struct job *job);

/* Runs the body of a task without details or a failure, and leaves the rest to the caller. */
void run_plain_body(struct worker *self, struct ce_task *task);

/* Runs the indices of `call` on `buffers`: the inputs, then the outputs. False, with the task failed, if
 * one fails. */
bool run_indices(struct worker *self, struct ce_task *task, ce_call_ *call, const ce_buffer_ *buffers);

#endif
