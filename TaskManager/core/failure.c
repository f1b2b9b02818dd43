#include "core/failure.h"

#include "core/manager.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* These four need the lock. */

static struct failure *leader_of(const struct ce_task *task) {
    struct failure *failure = task_failure(task);
    while (failure && failure->leader)
        failure = failure->leader;
    return failure;
}

static void drop(struct failures *failures, struct failure *failure) {
    while (failure && --failure->holders == 0 && failure != &failures->no_memory) {
        struct failure *leader = failure->leader;
        pool_give(&failures->pool, &failures->cache, failure);
        failure = leader;
    }
}

static void attach(struct failures *failures, struct ce_task *task, struct failure *failure) {
    struct failure *old = task_failure(task);
    if (failure)
        failure->holders++;
    atomic_store_explicit(&task->failure, failure, memory_order_relaxed);
    if (old && old->origin == task)
        old->origin = NULL; /* the slot may come back as a dependant */
    drop(failures, old);
}

/* The one with more holders leads, which keeps the chains of leaders short. */
static void unite(const struct failures *failures, struct failure *a, struct failure *b) {
    if (a == &failures->no_memory || b == &failures->no_memory)
        return;
    struct failure *leader = a->holders >= b->holders ? a : b, *follower = leader == a ? b : a;
    follower->leader = leader;
    leader->holders++;
    size_t used = strlen(leader->sentence);
    if (used + strlen(follower->sentence) + sizeof "; " <= sizeof leader->sentence &&
        strcmp(leader->sentence, follower->sentence) != 0)
        stpcpy(stpcpy(leader->sentence + used, "; "), follower->sentence);
}

static bool has_own_failure(const struct ce_task *task) {
    return task_failure(task) && task_failure(task)->origin == task;
}

RARE ce_status failure_raise(struct ce_task *task, ce_status status) {
    if (forks_check_manager(pool_manager_of(task)) != CE_OK)
        return CE_ERR_USAGE;
    struct failures *failures = &pool_manager_of(task)->failures;
    lock_take(&failures->lock);
    if (!has_own_failure(task)) {
        struct failure *failure = pool_take(&failures->pool, &failures->cache);
        if (failure) {
            *failure = (struct failure){.origin = task, .status = status};
            snprintf(failure->sentence, sizeof failure->sentence, "%s", ce_error(NULL));
        } else {
            failure = &failures->no_memory;
            *failure = (struct failure){.holders = failure->holders,
                                        .status = CE_ERR_MEMORY,
                                        .sentence = "a task failed: out of memory"};
        }
        attach(failures, task, failure);
    }
    lock_give(&failures->lock);
    return status;
}

RARE void failure_raise_because(struct ce_task *task, ce_status status, const char *cause) {
    error_format("task '%s' failed: %s%s", task_name(task), cause, ce_error(NULL));
    failure_raise(task, status);
}

RARE ce_status failure_refuse(struct ce_task *task, ce_status status) {
    error_format("task '%s': %s", task_name(task), ce_error(NULL));
    task->job.is_refused = true;
    return failure_raise(task, status);
}

static ce_status raise_fault(struct ce_task *task, const struct outcome *outcome) {
    int list = outcome->fault == FAULT_NO_INPUT ? INPUTS : OUTPUTS;
    if (outcome->fault == FAULT_THREW)
        error_format("its body threw an exception");
    else if (outcome->fault == FAULT_NO_LOCAL)
        error_format("its body asked for local memory, and ce_set_local gave it none");
    else
        error_format("its body asked for %s %d, and the host declared %" PRIu32 " with ce_set_%s",
                     list_name(list), outcome->entry, task->counts[list], list_name(list));
    ce_status status = outcome->fault == FAULT_THREW ? CE_ERR_TASK : CE_ERR_USAGE;
    failure_raise_because(task, status, "");
    return status;
}

RARE ce_status failure_raise_outcome(struct ce_task *task, const struct outcome *outcome) {
    const struct task_options *options = task->details ? &task->details->options : NULL;
    if (outcome->fault != FAULT_RETURNED)
        return raise_fault(task, outcome);
    error_format("task '%s' failed: its body returned %d", task_name(task), outcome->code);
    if (options && geometry_groups(&options->geometry) > 1)
        error_format("%s at %s (%" PRId64 ", %" PRId64 ", %" PRId64 ")", ce_error(NULL),
                     options->is_grouped ? "group" : "index", outcome->group[0], outcome->group[1],
                     outcome->group[2]);
    return failure_raise(task, CE_ERR_TASK);
}

/* Of two failures, the one that holds back more: the unreported one, or the one reported later. */
static bool outlasts(const struct failure *failure, const struct failure *other) {
    return other->is_reported &&
           (!failure->is_reported || comes_after(failure->reported_after, other->reported_after));
}

RARE void failure_pass_on(const struct ce_task *from, struct ce_task *to) {
    struct failures *failures = &pool_manager_of(from)->failures;
    lock_take(&failures->lock);
    struct failure *coming = leader_of(from), *present = leader_of(to);
    if (!present || (!has_own_failure(to) && outlasts(coming, present)))
        attach(failures, to, coming);
    else if (coming != present && !coming->is_reported && !present->is_reported)
        unite(failures, present, coming);
    lock_give(&failures->lock);
}

RARE bool failure_applies(TaskManager *tm, struct ce_task *task) {
    lock_take(&tm->failures.lock);
    const struct failure *failure = leader_of(task);
    bool applies = task->job.is_refused || !failure->is_reported ||
                   !comes_after(task->job.sequence, failure->reported_after);
    if (!applies)
        attach(&tm->failures, task, NULL);
    lock_give(&tm->failures.lock);
    return applies;
}

RARE bool failure_is_unreported(TaskManager *tm, const struct ce_task *task) {
    lock_take(&tm->failures.lock);
    bool is_unreported = !leader_of(task)->is_reported;
    lock_give(&tm->failures.lock);
    return is_unreported;
}

RARE void failure_detach(TaskManager *tm, struct ce_task *task) {
    lock_take(&tm->failures.lock);
    attach(&tm->failures, task, NULL);
    lock_give(&tm->failures.lock);
}

RARE ce_status failure_describe(TaskManager *tm, const struct ce_task *task) {
    lock_take(&tm->failures.lock);
    const struct failure *failure = leader_of(task);
    ce_status status = failure->status;
    if (has_own_failure(task) || !task->definition)
        error_format("%s", failure->sentence);
    else
        error_format("task '%s' was skipped: %s", task_name(task), failure->sentence);
    lock_give(&tm->failures.lock);
    return status;
}

/* Needs the lock. False if the failure was reported before. */
static bool mark_reported(struct failure *failure, const struct scope *scope) {
    if (failure->is_reported)
        return false;
    failure->is_reported = true;
    failure->reported_after = scope_sequence(scope);
    return true;
}

RARE ce_status failure_report(TaskManager *tm, const struct scope *scope, const struct ce_task *task) {
    lock_take(&tm->failures.lock);
    mark_reported(leader_of(task), scope);
    lock_give(&tm->failures.lock);
    return failure_describe(tm, task);
}

RARE ce_status failure_report_all(TaskManager *tm, const struct scope *scope) {
    enum { MOST_NAMED = 8 };
    ce_status status = CE_OK;
    size_t count = 0;
    lock_take(&tm->failures.lock);
    for (size_t i = 0; i < scope->count; i++) {
        const struct ce_task *task = scope->tasks[i];
        struct failure *failure = task_state(task) & TASK_ENDED ? leader_of(task) : NULL;
        if (!failure || !mark_reported(failure, scope))
            continue;
        if (++count == 1)
            status = error_set(failure->status, "%s", failure->sentence);
        else if (count <= MOST_NAMED)
            error_format("%s; %s", ce_error(tm), failure->sentence);
    }
    lock_give(&tm->failures.lock);
    if (count > MOST_NAMED)
        error_format("%zu or more tasks failed, among them: %s", count, ce_error(tm));
    return status;
}
