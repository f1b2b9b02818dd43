/* How a wait passes the time until tasks have ended. wait.c then covers them, and reports their failures.
 * Each call needs the lock of the caller's scope, and those that block drop it meanwhile. */
#ifndef CORE_API_AWAIT_H
#define CORE_API_AWAIT_H

#include "core/api/manager.h"
#include "core/cpu/serve.h"

/* Returns once the goal's task has ended; or false at its deadline. It uses up the goal. */
bool await(struct worker *self, struct goal *goal);

/* The same, and brings the task and its predecessors forward. */
bool await_first(struct worker *self, struct goal *goal);

/* For a task, or with none for all that ce_wait_all would wait for. CE_OK if they have ended in time. */
ce_status await_within(struct worker *self, HTask t, double seconds, const char *call);

/* Tells the summary and the sanitizer of a wait. */
void await_note(TaskManager *tm, const struct scope *scope, bool has_blocked);

#endif
