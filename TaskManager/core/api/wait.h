#ifndef CORE_API_WAIT_H
#define CORE_API_WAIT_H

#include "core/api/manager.h"

/* Finds the worker for `call`, which may wait. On failure *self is NULL. */
ce_status wait_begin(TaskManager *tm, const char *call, struct worker **self);

/* ce_wait_all for the caller's scope. */
ce_status wait_for_scope(struct worker *self);

/* The same for a host task whose body has returned. */
ce_status wait_after_body(struct worker *self);

enum on_failure {
    REPORT_FAILURE,
    DESCRIBE_FAILURE, /* return it, but leave it for a wait to report */
    IGNORE_FAILURE,
};

/* Waits for the tasks in the caller's scope that declared any of `range`. */
ce_status wait_for_range(struct worker *self, struct range range, enum on_failure on_failure);

#endif
