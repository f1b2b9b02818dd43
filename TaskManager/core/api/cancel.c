#include "core/api/cancel.h"

#include "core/api/describe.h"
#include "core/recorded/recording.h"

#include <stdio.h>

/* The epoch changes last, so that whoever sees it sees the rest. It changes before the alarms are raised, or
 * a worker could look, find nothing, and lower its alarm. test/model/alarm.pml follows this. */
RARE void cancel_announce(struct crew *crew) {
    lock_take(&crew->workers_lock);
    crew->is_cancelling = true;
    for (struct worker *worker = crew->workers; worker; worker = worker->next)
        worker_update_watch(worker);
    crew->cancel_epoch++;
    for (struct worker *worker = crew->workers; worker; worker = worker->next)
        forks_raise_alarm(&worker->forks);
    lock_give(&crew->workers_lock);
}

RARE void cancel_forget(struct crew *crew) {
    lock_take(&crew->workers_lock);
    crew->is_cancelling = false;
    crew->graph->cancelled_until = 0;
    for (struct worker *worker = crew->workers; worker; worker = worker->next)
        worker_update_watch(worker);
    lock_give(&crew->workers_lock);
}

RARE void cancel_children_if_due(struct worker *self) {
    const struct scope *scope = self->spawner.scope;
    if (self->crew->is_cancelling && worker_is_cancelled(self))
        failure_cancel(&self->crew->records->failures, scope->tasks, scope->count, CANCELLED_FROM_ABOVE);
}

#define ALL_CANCELLED "ce_cancel_all cancelled what was pending"

RARE ce_status cancel_report_stop(struct worker *self, ce_status status) {
    struct level *level = level_of(self->spawner.scope);
    forks_settle(&self->forks);
    if (!forks_newest_of(&self->forks, level)) {
        level->is_stopped = false;
        self->crew->cancel_epoch++;
    }
    return status == CE_OK || status == CE_ERR_CANCELLED ? error_set(CE_ERR_CANCELLED, ALL_CANCELLED)
                                                         : status;
}

/* NULL, with ce_error set, if it fails. */
static struct worker *find_caller(TaskManager *tm, ce_status *status) {
    struct worker *self = worker_of(&tm->crew);
    *status = self ? CE_OK : manager_check_process(tm) != CE_OK ? CE_ERR_USAGE : CE_ERR_MEMORY;
    return self;
}

/* Whether the task is the caller's own, or above that. It cannot end before the caller does. */
static bool is_above(const struct worker *self, HTask t) {
    const struct scope *scope = self->spawner.scope;
    while (scope->parent && scope->parent != t.slot)
        scope = task_scope(scope->parent);
    return scope->parent && handle_is_live(t);
}

static void cancel_task(struct crew *crew, struct ce_task *task) {
    char sentence[ERROR_BYTES];
    if (task_state(task) & TASK_ENDED)
        return;
    snprintf(sentence, sizeof sentence, "task '%s' was cancelled", task_caption(task));
    failure_cancel(&crew->records->failures, &task, 1, sentence);
    cancel_announce(crew);
}

ce_status ce_cancel(HTask t) {
    if (!t.slot)
        return describe_too_late(t, __func__);
    ce_status status = CE_OK;
    struct worker *self = find_caller(manager_of(t.slot), &status);
    if (!self)
        return status;
    if (recording_of(t))
        return error_set(CE_ERR_USAGE,
                         "ce_cancel: task '%s' is recorded; ce_cancel_all cancels a graph's runs",
                         task_caption(t.slot));
    struct scope *root = &self->graph->root, *scope = task_scope(t.slot) == root ? root : self->spawner.scope;
    if (scope == root && self->role == ROLE_SPE)
        biased_lock_share(&root->lock);
    scope_lock(scope);
    if (task_scope(t.slot) == scope ? handle_is_live(t) : is_above(self, t))
        cancel_task(self->crew, t.slot);
    else if (handle_is_live(t))
        status = describe_wrong_scope(t, __func__);
    scope_unlock(scope);
    return status;
}

ce_status ce_cancel_all(TaskManager *tm) {
    if (!tm)
        return error_set(CE_ERR_USAGE, "ce_cancel_all: the manager is NULL");
    ce_status status = CE_OK;
    struct worker *self = find_caller(tm, &status);
    if (!self)
        return status;
    struct scope *scope = self->spawner.scope;
    if (scope->parent) {
        level_host_of(scope)->is_stopped = true;
        cancel_announce(self->crew);
        cancel_children_if_due(self);
        return CE_OK;
    }
    scope_lock(scope);
    failure_cancel(&tm->records.failures, scope->tasks, scope->count, ALL_CANCELLED);
    tm->graph.cancelled_until = (int64_t)scope_sequence(scope) + 1;
    cancel_announce(self->crew);
    scope_unlock(scope);
    return CE_OK;
}

bool ce_is_cancelled(void) {
    struct worker *self = worker_at_work();
    return self && worker_is_cancelled(self);
}
