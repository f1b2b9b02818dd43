#ifndef CORE_API_DESCRIBE_H
#define CORE_API_DESCRIBE_H

#include "core/api/manager.h"

/* Fails an unspawned task for a mistake in its description. */
#define refuse(task, ...) failure_refuse(task, error_set(CE_ERR_USAGE, __VA_ARGS__))

/* The errors of `call` on a handle that is no longer unspawned, and on another scope's task. */
ce_status describe_too_late(HTask t, const char *call);
ce_status describe_wrong_scope(HTask t, const char *call);

/* The options of an unspawned task, or NULL with the reason in *status. */
struct task_options *describe_options(HTask t, const char *call, ce_status *status);

#endif
