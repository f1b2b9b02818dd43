/* Runs a policy's serial calls behind the concurrent table that the workers use: one at a time, with a record
 * of each job that the policy holds, so that one which it loses fails rather than hangs. */
#ifndef CORE_GUARD_H
#define CORE_GUARD_H

#include "core/worker.h"

/* Its state is the guard. */
extern const ce_concurrent_policy guard_calls;

/* Serves the manager's open policy. NULL if memory runs out. */
struct guard *guard_open(TaskManager *tm, int seats);
void guard_close(struct guard *guard);

/* The worker has taken the job from its inbox, where the policy's may have waited behind placed ones. */
void guard_note_start(const struct worker *self, const struct job *job);

/* The worker is done with its job, and may not ask for another. */
void guard_pause(const struct worker *self);

#endif
