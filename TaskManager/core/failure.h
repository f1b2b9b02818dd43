/* Why a task failed. The task and the dependants that it holds back share one record. */
#ifndef CORE_FAILURE_H
#define CORE_FAILURE_H

#include "core/scope.h"

struct failure {
    struct block link;
    size_t holders;
    const struct ce_task *origin;
    /* Failures that meet in one dependant are reported together, by the record that they lead to. */
    struct failure *leader;
    ce_status status;
    bool is_reported;
    uint32_t reported_after; /* the scope's latest spawn at the time */
    char sentence[ERROR_BYTES];
};

/* Failures are rare, so one lock guards them all. */
struct failures {
    struct lock lock;
    struct pool pool;
    struct pool_cache cache;
    struct failure no_memory; /* stands in when no record can be had */
};

/* Fails `task` with the calling thread's ce_error, unless it has a failure of its own. Returns `status`. */
ce_status failure_raise(struct ce_task *task, ce_status status);

/* The same, with the task's name and `cause` put before the sentence. */
void failure_raise_because(struct ce_task *task, ce_status status, const char *cause);

/* The same for a task that is not spawned yet, with its name put before the sentence. */
ce_status failure_refuse(struct ce_task *task, ce_status status);

/* Raises the failure of a body that returned non-zero. */
ce_status failure_raise_outcome(struct ce_task *task, const struct outcome *outcome);

/* Hands the failure of `from` to its successor. */
void failure_pass_on(const struct ce_task *from, struct ce_task *to);

/* Whether a ready task with a failure must be skipped. One that was spawned after the report is cleared. */
bool failure_applies(TaskManager *tm, struct ce_task *task);

bool failure_is_unreported(TaskManager *tm, const struct ce_task *task);
void failure_detach(TaskManager *tm, struct ce_task *task);

/* Puts the task's failure in ce_error, and returns its status. */
ce_status failure_describe(TaskManager *tm, const struct ce_task *task);

/* These need the scope's lock. */

/* Describes the failure of an ended task, and counts it as reported. */
ce_status failure_report(TaskManager *tm, const struct scope *scope, const struct ce_task *task);

/* The same for every unreported failure among the scope's ended tasks; CE_OK if there is none. */
ce_status failure_report_all(TaskManager *tm, const struct scope *scope);

#endif
