#include "core/run.h"

#include "core/directory.h"
#include "core/dispatch.h"
#include "core/graph.h"
#include "core/launch.h"
#include "core/offload.h"
#include "core/regions.h"
#include "core/serve.h"
#include "core/wait.h"
#include "os/clock.h"
#include "os/thread.h"

#include <string.h>

void run_prepare_call(const struct worker *self, struct ce_task *task, ce_call_ *call) {
    for (int list = 0; list < LISTS; list++) {
        call->frame.buffers[list] = task_buffers(task, list);
        call->frame.slices[list] = NULL;
        call->frame.counts[list] = (int)task->counts[list];
    }
    call->frame.params = task->params;
    call->frame.param_count = call->frame.stride = 0;
    call->frame.local_memory = NULL;
    call->frame.manager = NULL;
    call->geometry = &single_index;
    call->x = call->y = call->z = 0;
    call->end = 1;
    call->worker = self->place;
}

static inline bool call_body(const struct worker *self, struct ce_task *task, ce_call_ *call) {
    ce_loop_ *loop = task->definition->loops[self->tm->simd_level];
    int code = loop(call, call->frame.buffers[INPUTS], call->frame.buffers[OUTPUTS], call->frame.params);
    if (UNLIKELY(code != 0))
        failure_raise_outcome(task, &(struct outcome){code, {call->x, call->y, call->z}});
    return code == 0;
}

RARE static bool fail_because(struct ce_task *task, ce_status status, const char *cause) {
    error_format("task '%s' failed: %s%s", task_name(task), cause, ce_error(NULL));
    failure_raise(task, status);
    return false;
}

APART static bool check_depth(struct worker *self, struct ce_task *task, int level) {
    if (!self->stack_limit)
        self->stack_limit = thread_stack_limit();
    if (level > MAX_NESTING)
        return fail_because(
            task, error_set(CE_ERR_USAGE, "it is nested past the limit of %d levels", MAX_NESTING), "");
    if ((uintptr_t)__builtin_frame_address(0) - self->stack_limit < STACK_RESERVE_BYTES)
        return fail_because(
            task, error_set(CE_ERR_MEMORY, "nested %d levels deep, it has no stack left", level), "");
    return true;
}

/* A task ends only when its children have, and fails with any of them that it has not seen fail. */
APART static bool close_scope(struct worker *self, struct scope *scope) {
    ce_status status = wait_for_scope(self);
    bool has_succeeded = status == CE_OK || fail_because(scope->parent, status, "its child ");
    while (scope->list->count > scope->base)
        task_retire(self, scope->list->tasks[--scope->list->count]); /* never spawned */
    if (scope->regions)
        regions_recycle(self, scope->regions);
    return has_succeeded;
}

static void open_scope(struct scope *scope, struct worker *self, struct ce_task *task) {
    scope->parent = task;
    scope->list = &self->children;
    scope->base = self->children.count;
    scope->sweep_at = scope->base + first_sweep(self->tm);
    scope->window = self->tm->window;
    scope->regions = NULL;
    scope->sequence = 0;
    scope->has_forward_edges = false;
    scope->pins_children = self->unrelated_frames > MAX_UNRELATED_FRAMES;
    atomic_init(&scope->is_broken, false);
    scope->level = task_scope(task)->level + 1;
}

/* Runs one index of a host task, in a scope for its children. */
static bool call_host_body(struct worker *self, struct ce_task *task, ce_call_ *call) {
    struct scope scope, *outer = self->scope;
    int is_unrelated = task_scope(task) != outer;
    self->unrelated_frames += is_unrelated;
    open_scope(&scope, self, task);
    self->scope = &scope;
    bool has_succeeded = (LIKELY(scope.level <= UNCHECKED_NESTING) || check_depth(self, task, scope.level)) &&
                         call_body(self, task, call);
    if (scope.list->count > scope.base || scope.regions || UNLIKELY(scope_is_broken(&scope)))
        has_succeeded &= close_scope(self, &scope);
    self->scope = outer;
    self->unrelated_frames -= is_unrelated;
    return has_succeeded;
}

APART static bool call_host_bodies(struct worker *self, struct ce_task *task, ce_call_ *call) {
    call->frame.manager = self->tm;
    for (int64_t end = call->end; call->x < end; call->x++) {
        call->end = call->x + 1;
        if (!call_host_body(self, task, call))
            return false;
    }
    return true;
}

bool run_indices(struct worker *self, struct ce_task *task, ce_call_ *call) {
    return task->definition->is_host ? call_host_bodies(self, task, call) : call_body(self, task, call);
}

static bool prepare_host(TaskManager *tm, struct ce_task *task, int list) {
    ce_status status = tm->directory ? directory_prepare_host(tm->directory, task, list) : CE_OK;
    return status == CE_OK || fail_because(task, status, "");
}

/* A post acts for the program: what it spawns is top-level. */
static struct job *run_post(struct worker *self, struct ce_task *task) {
    if (prepare_host(self->tm, task, OUTPUTS)) {
        struct scope *outer = self->scope;
        self->scope = &self->tm->root;
        self->is_in_post = true;
        task->details->options.post(task->details->options.post_argument);
        self->is_in_post = false;
        self->scope = outer;
    }
    return graph_end(self, task);
}

struct job *run_finish(struct worker *self, struct ce_task *task) {
    if (!task->details->options.post || task_failure(task))
        return graph_end(self, task);
    task->job.kind = JOB_POST;
    task->job.seat = SEAT_PPE;
    dispatch_to_inbox(self->tm, SEAT_PPE, &task->job);
    return NULL;
}

static void copy_flipped_inputs(struct ce_task *task) {
    for (uint32_t i = 0; i < task_flip_count(task); i++) {
        ce_buffer_ from = task_buffers(task, INPUTS)[i], to = task_buffers(task, OUTPUTS)[i];
        if (from.base != to.base && from.size > 0)
            memcpy(to.base, from.base, (size_t)from.size);
    }
}

static struct job *run_detailed(struct worker *self, struct ce_task *task) {
    if (self->device) {
        ce_status status = offload_task(self, task);
        if (status != CE_OK)
            fail_because(task, status, "");
        return run_finish(self, task);
    }
    if (!prepare_host(self->tm, task, INPUTS) || !prepare_host(self->tm, task, OUTPUTS))
        return graph_end(self, task);
    copy_flipped_inputs(task);
    return launch_start(self, task);
}

static inline void run_plain(struct worker *self, struct ce_task *task) {
    ce_call_ call;
    run_prepare_call(self, task, &call);
    run_indices(self, task, &call);
}

APART static struct job *run_unusual(struct worker *self, struct job *job) {
    if (job->kind == JOB_HELPER)
        return launch_help(self, job);
    struct ce_task *task = (struct ce_task *)job;
    if (job->kind == JOB_POST)
        return run_post(self, task);
    if (task_failure(task) && failure_applies(self->tm, task))
        return graph_end(self, task);
    worker_count_task(self);
    if (task->details)
        return run_detailed(self, task);
    bool is_timed = self->times_next_body;
    self->times_next_body = false;
    int64_t start = is_timed ? clock_ns() : 0;
    run_plain(self, task);
    if (is_timed)
        serve_rate_steal(self, clock_ns() - start, TINY_BODY_NS);
    return graph_end(self, task);
}

struct job *run_job(struct worker *self, struct job *job) {
    struct ce_task *task = (struct ce_task *)job;
    if (UNLIKELY(job->kind != JOB_TASK || task->details || task_failure(task) || self->times_next_body))
        return run_unusual(self, job);
    worker_count_task(self);
    run_plain(self, task);
    return graph_end(self, task);
}
