#include "core/api/wait.h"

#include "core/api/await.h"
#include "core/api/cancel.h"
#include "core/api/describe.h"
#include "core/api/fork.h"
#include "core/cpu/dispatch.h"
#include "core/cpu/nesting.h"
#include "core/cpu/run.h"
#include "core/cpu/serve.h"
#include "core/graph/cover.h"
#include "core/graph/edges.h"
#include "core/graph/regions.h"
#include "core/graph/sweep.h"
#include "core/recorded/boundary.h"

ce_status wait_begin(TaskManager *tm, const char *call, struct worker **self) {
    *self = NULL;
    if (UNLIKELY(!tm))
        return error_set(CE_ERR_USAGE, "%s: the manager is NULL", call);
    struct worker *worker = worker_of(&tm->crew);
    if (UNLIKELY(!worker))
        return manager_check_process(tm) != CE_OK ? CE_ERR_USAGE : CE_ERR_MEMORY;
    if (!worker->spawner.scope->parent)
        worker_check_stack(worker);
    if (UNLIKELY(worker->is_in_post))
        return error_set(CE_ERR_USAGE, "%s is not for use in a post, which must not wait", call);
    if (UNLIKELY(worker->spawner.recording))
        return error_set(CE_ERR_USAGE,
                         "%s is not for use while recording a graph, whose tasks do not run yet", call);
    worker_enter_runtime(worker);
    *self = worker;
    return CE_OK;
}

static struct waiter waiter_of(const struct worker *self) {
    const struct scope *scope = self->spawner.scope;
    return (struct waiter){spawner_party(&self->spawner), scope_sequence(scope), !scope->parent,
                           !scope->parent && self->crew->manager->is_closing};
}

/* Needs the lock. Retires each task spawned so far, but those with a failure; true if there are any.
 * The newest is awaited first, since it is likely to end last. While the lock is dropped, other threads
 * only move tasks to lower places in the list, so none escapes the cursor. */
static bool drain(struct worker *self, struct scope *scope) {
    uint32_t horizon = scope_sequence(scope);
    bool has_failures = false;
    for (size_t cursor = scope->count; cursor > 0;) {
        struct ce_task *task = scope->tasks[cursor - 1];
        /* Exact even for a task so old that the sequence has wrapped half way. */
        bool is_covered =
            task_is_spawned(task) && task->job.sequence - horizon - 1 >= scope_sequence(scope) - horizon;
        if (is_covered && !(task_state(task) & TASK_ENDED)) {
            await(self, &(struct goal){.task = task_handle(task), .runs_unrelated = true});
            cursor = cursor < scope->count ? cursor : scope->count;
            continue;
        }
        cursor--;
        if (cursor >= PREFETCH_DISTANCE)
            task_prefetch(scope->tasks[cursor - PREFETCH_DISTANCE]);
        if (UNLIKELY(!is_covered))
            continue;
        graph_await_release(task);
        if (UNLIKELY(task_failure(task))) {
            has_failures = true;
            continue;
        }
        scope->tasks[cursor] = scope->tasks[--scope->count];
        scope_retire(&self->spawner, scope, task);
    }
    return has_failures;
}

RARE static ce_status report_failures(struct worker *self, struct scope *scope) {
    ce_status status =
        failure_report_all(&self->crew->records->failures, waiter_of(self), scope->tasks, scope->count);
    scope_sweep(&self->spawner);
    for (size_t i = 0; scope->coverage && i < scope->count;
         i++) /* those that other threads have yet to hear of */
        cover_task(scope, scope->tasks[i]);
    if (!scope_is_broken(scope))
        return status;
    atomic_store_explicit(&scope->is_broken, false, memory_order_relaxed);
    return status != CE_OK ? status : error_set(CE_ERR_MEMORY, "a task was lost: out of memory");
}

/* Needs the lock. Another thread may have spawned a run during the wait. */
static ce_status return_covered(struct worker *self, struct scope *scope) {
    boundary_reveal_delegated(&self->spawner, scope);
    struct monitor *monitor = self->crew->monitor;
    return UNLIKELY(monitor) ? monitor->give_back(monitor, scope)
                             : buffers_return_covered(&self->crew->manager->buffers, scope);
}

/* Needs the lock. Once no task is pending, all bytes may come home. */
RARE static ce_status return_lost(TaskManager *tm, struct scope *scope, ce_status status) {
    for (size_t i = 0; i < scope->count; i++)
        if (!(task_state(scope->tasks[i]) & TASK_ENDED))
            return status;
    scope->has_lost_bytes = false;
    ce_status returned = buffers_send_home(&tm->buffers, footprint_of_range(ALL_BYTES), CE_READ_WRITE);
    directory_await(&tm->directory);
    return status != CE_OK ? status : returned;
}

/* Needs the lock, and gives it up. */
HOT APART static ce_status finish_scope(struct worker *self, struct scope *scope) {
    TaskManager *tm = self->crew->manager;
    bool has_failures = false;
    if (scope->parent) {
        has_failures = drain(self, scope);
    } else {
        boundary_reveal_delegated(&self->spawner, scope);
        for (int i = 1; i < tm->placer.count; i++)
            if (tm->placer.executors[i]->expect_wait)
                tm->placer.executors[i]->expect_wait(tm->placer.executors[i], scope);
        for (uint32_t seen = tm->spawns_by_posts - 1; seen != tm->spawns_by_posts;) {
            seen = tm->spawns_by_posts;
            has_failures |= drain(self, scope);
        }
        has_failures |= scope->tombstone.slot || tm->records.failures.creditor_count > 0;
    }
    ce_status status =
        UNLIKELY(has_failures || scope_is_broken(scope)) ? report_failures(self, scope) : CE_OK;
    ce_status returned = UNLIKELY(scope->coverage) ? return_covered(self, scope) : CE_OK;
    if (UNLIKELY(scope->has_lost_bytes))
        returned = return_lost(tm, scope, returned);
    await_note(tm, scope, false);
    if (scope->count == 0)
        scope_reset(scope);
    if (UNLIKELY(tm->crew.is_cancelling) && !scope->parent && scope->count == 0)
        cancel_forget(&tm->crew);
    if (scope->parent && UNLIKELY(level_is_stopped(level_of(scope))))
        status = cancel_report_stop(self, status);
    scope_unlock(scope);
    if (!scope->parent && UNLIKELY(tm->graphs.freed_count > 0))
        graphs_sweep(&tm->graphs, &self->spawner.stock);
    return returned != CE_OK ? returned : status;
}

static ce_status await_scope(struct worker *self) {
    scope_lock(self->spawner.scope);
    return finish_scope(self, self->spawner.scope);
}

APART static ce_status trace_wait(struct worker *self, ce_status (*wait)(struct worker *self)) {
    uint64_t started = observe_enter_wait(self->spawner.lane, self->spawner.scope->parent, "all", (HTask){0});
    ce_status status = wait(self);
    observe_wait(self->spawner.lane, self->spawner.scope->parent, "all", (HTask){0}, started);
    return status;
}

RARE static ce_status wait_after_recording(struct worker *self) {
    graphs_drop_recording(&self->crew->manager->graphs, self);
    ce_status status = wait_for_scope(self);
    return status != CE_OK ? status : error_set(CE_ERR_USAGE, UNENDED_RECORDING);
}

ce_status wait_for_scope(struct worker *self) {
    if (UNLIKELY(self->spawner.recording)) /* a host task has returned, or the manager is closing */
        return wait_after_recording(self);
    return UNLIKELY(self->spawner.lane) ? trace_wait(self, await_scope) : await_scope(self);
}

ce_status wait_after_body(struct worker *self) {
    const struct scope *scope = self->spawner.scope;
    worker_enter_runtime(self);
    if (forks_may_be_pending(level_of(scope)))
        fork_join_strays(self);
    return wait_for_scope(self);
}

/* Runs and retires a host task's newest child, if no other thread has taken it: fork and join then needs no
 * atomic operation on the child, since only this thread could add an edge to it. */
static bool run_newest_child(struct worker *self, struct scope *scope) {
    struct ce_task *task = scope->tasks[scope->count - 1];
    if (atomic_load_explicit(&task->state, memory_order_relaxed) != 0)
        return false;
    struct job *job = self->crew->policy.next(self->queue);
    if (UNLIKELY(job != &task->job || !job_is_ordinary(job) || task_failure(task))) {
        if (job)
            dispatch(self, job);
        return false;
    }
    run_plain_body(self, task);
    if (UNLIKELY(task_failure(task))) {
        dispatch_end(self, task); /* it has no successors */
        return false;
    }
    scope->count--;
    task_retire_bare(&self->spawner.stock, task);
    return true;
}

APART static ce_status wait_all_in_general(TaskManager *tm) {
    struct worker *self = NULL;
    ce_status status = wait_begin(tm, "ce_wait_all", &self);
    return self ? worker_leave_runtime(self, wait_for_scope(self)) : status;
}

HOT APART static ce_status run_children(struct worker *self) {
    struct scope *scope = self->spawner.scope;
    if (UNLIKELY(!float_mode_holds(&self->float_mode))) /* the task has its own, which `serve` keeps */
        return await_scope(self);
    scope->children_on_stack++;
    bool has_run = false;
    do
        has_run = run_newest_child(self, scope);
    while (LIKELY(has_run) && UNLIKELY(scope->count > 0));
    scope->children_on_stack--;
    return LIKELY(has_run) ? CE_OK : await_scope(self);
}

ce_status ce_wait_all(TaskManager *tm) {
    struct worker *self = current_worker.worker;
    if (UNLIKELY(!tm || current_worker.stamp != tm->crew.stamp || !self->spawner.spawns_plainly))
        return wait_all_in_general(tm);
    struct scope *scope = self->spawner.scope;
    if (!scope->parent || UNLIKELY(scope_is_broken(scope) || nesting_has_more_than_children(scope)))
        return wait_for_scope(self);
    if (scope->count == 0)
        return UNLIKELY(self->spawner.lane) ? wait_for_scope(self) : CE_OK;
    return UNLIKELY(self->spawner.lane) ? trace_wait(self, run_children) : run_children(self);
}

/* Keeps the list short in a loop of spawning and waiting, so that the waiter may run its task itself. */
static void retire_newest(struct worker *self, struct scope *scope) {
    while (scope->count > 0 && task_state(scope->tasks[scope->count - 1]) & TASK_RELEASED &&
           !task_failure(scope->tasks[scope->count - 1]))
        scope_retire(&self->spawner, scope, scope->tasks[--scope->count]);
}

/* Needs the lock. If the task is under a tombstone, this reports all the failures there. */
static ce_status recall(const struct worker *self, HTask t, enum on_failure on_failure) {
    ce_status status = failure_recall(t);
    const struct ce_task *stone =
        status != CE_OK && on_failure == REPORT_FAILURE ? scope_tombstone(self->spawner.scope) : NULL;
    if (UNLIKELY(stone)) {
        failure_report(waiter_of(self), stone);
        error_format("the task failed or was skipped, among thousands that no wait had reported: %s",
                     ce_error(NULL));
    }
    return status;
}

/* Needs the lock. `t` is stale, or spawned in this scope. */
static ce_status wait_for_task(struct worker *self, struct scope *scope, HTask t,
                               enum on_failure on_failure) {
    TaskManager *tm = self->crew->manager;
    uint64_t started = observe_start_wait(self->spawner.lane, scope->parent, "task", t);
    await_first(self, &(struct goal){.task = t, .runs_unrelated = scope->count == 1});
    struct ce_task *task = handle_is_live(t) ? t.slot : NULL;
    if (task)
        graph_await_release(task);
    if (task && scope->coverage)
        cover_task(scope, task);
    ce_status status = scope->coverage ? return_covered(self, scope) : CE_OK;
    if (UNLIKELY(status != CE_OK) && task && on_failure != REPORT_FAILURE)
        failure_raise(task, status); /* results are lost, and a program need check only its waits */
    await_note(tm, scope, false);
    if (UNLIKELY(task && task_failure(task)) && status == CE_OK && on_failure != IGNORE_FAILURE &&
        (task->definition || failure_applies(task)))
        status =
            on_failure == REPORT_FAILURE ? failure_report(waiter_of(self), task) : failure_describe(task);
    else if (!task && status == CE_OK && on_failure != IGNORE_FAILURE)
        status = recall(self, t, on_failure);
    if (!scope->coverage) /* or else the next wait would cover them too */
        retire_newest(self, scope);
    if (UNLIKELY(self->spawner.lane))
        observe_wait(self->spawner.lane, self->spawner.scope->parent, "task", t, started);
    return status;
}

ce_status ce_wait_all_within(TaskManager *tm, double seconds) {
    struct worker *self = NULL;
    ce_status status = wait_begin(tm, __func__, &self);
    if (!self)
        return status;
    scope_lock(self->spawner.scope);
    status = await_within(self, (HTask){0}, seconds, __func__);
    if (status == CE_OK)
        status = finish_scope(self, self->spawner.scope);
    else
        scope_unlock(self->spawner.scope);
    return worker_leave_runtime(self, status);
}

/* `seconds` is NULL for no limit. */
static ce_status wait_for_handle(HTask t, const double *seconds, const char *call) {
    if (UNLIKELY(!t.slot))
        return describe_too_late(t, call);
    struct worker *self = NULL;
    ce_status status = wait_begin(manager_of(t.slot), call, &self);
    if (UNLIKELY(!self || (status = graphs_find_latest(self, &t, call)) != CE_OK))
        return status;
    struct scope *scope = self->spawner.scope;
    scope_lock(scope);
    if (UNLIKELY(task_scope(t.slot) != scope) && handle_is_live(t))
        status = describe_wrong_scope(t, call);
    else if (UNLIKELY(handle_is_unspawned(t)) && t.slot->job.is_refused && scope_is_broken(scope))
        status = failure_describe(t.slot); /* its spawn had no room for it */
    else if (UNLIKELY(handle_is_unspawned(t)))
        status = error_set(CE_ERR_DEADLOCK, "%s: task '%s' was never spawned", call, task_caption(t.slot));
    else if (!seconds || (status = await_within(self, t, *seconds, call)) == CE_OK)
        status = wait_for_task(self, scope, t, REPORT_FAILURE);
    scope_unlock(scope);
    return worker_leave_runtime(self, status);
}

ce_status ce_wait(HTask t) {
    return wait_for_handle(t, NULL, __func__);
}

ce_status ce_wait_within(HTask t, double seconds) {
    return wait_for_handle(t, &seconds, __func__);
}

/* Needs the lock. Spawns a join that counts as a writer of `range`; NULL if memory runs out. */
static struct ce_task *join_users_of(struct worker *self, struct scope *scope, struct range range) {
    struct ce_task *join = scope_create_join(&self->spawner);
    if (!join)
        return NULL;
    if (!task_details(&self->spawner.stock, join) ||
        !task_sign(&self->spawner.stock, join, spawner_party(&self->spawner))) {
        task_retire(&self->spawner.stock, join);
        return NULL;
    }
    join->counts[OUTPUTS] = 1;
    task_buffers(join, OUTPUTS)[0] = (ce_buffer_){(char *)range.start, (int64_t)range_bytes(range)};
    regions_infer(&self->spawner, scope, join);
    scope_admit_join(&self->spawner, join);
    return join;
}

ce_status wait_for_range(struct worker *self, struct range range, enum on_failure on_failure) {
    struct scope *scope = self->spawner.scope;
    scope_lock(scope);
    boundary_reveal(&self->spawner, scope);
    struct ce_task *join = join_users_of(self, scope, range);
    ce_status status = CE_OK;
    if (join && !scope_is_broken(scope)) {
        status = wait_for_task(self, scope, task_handle(join), on_failure);
    } else {
        drain(self, scope); /* the caller may free the range next, and any task may be its user */
        status = error_no_memory();
    }
    if (scope->count >= scope->sweep_at)
        scope_sweep(&self->spawner);
    scope_unlock(scope);
    return status;
}
