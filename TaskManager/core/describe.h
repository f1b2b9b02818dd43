#ifndef CORE_DESCRIBE_H
#define CORE_DESCRIBE_H

#include "core/task.h"

/* The errors of `call` on a handle that is no longer unspawned, and on another scope's task. */
ce_status describe_too_late(HTask t, const char *call);
ce_status describe_wrong_scope(const char *call);

/* The options of an unspawned task, or NULL with the reason in *status. */
struct task_options *describe_options(HTask t, const char *call, ce_status *status);

#endif
