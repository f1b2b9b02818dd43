#include "core/run.h"

#include "core/body.h"
#include "core/choose.h"
#include "core/directory.h"
#include "core/dispatch.h"
#include "core/graph.h"
#include "core/launch.h"
#include "core/manners.h"
#include "core/nesting.h"
#include "core/observe.h"

#include "core/place.h"
#include "core/relay.h"
#include "core/serve.h"

#include "os/clock.h"
#include "phases/items.h"

#include <string.h>

/* What a body gets besides its call. */
struct arguments {
    const ce_buffer_ *inputs, *outputs;
    const int64_t *params;
};

RARE static void fail_at(struct ce_task *task, const ce_call_ *call, int code) {
    struct outcome outcome = body_outcome(call, code);
    failure_raise_outcome(task, &outcome);
}

static inline void call_body(struct worker *self, struct ce_task *task, const ce_definition *definition,
                             ce_call_ *call, struct arguments with) {
    manners_before_body(self, definition);
    int code = body_call(call, with.inputs, with.outputs, with.params, task->counts,
                         definition->loops[self->simd_level]);
    if (UNLIKELY(code != 0))
        fail_at(task, call, code);
    manners_after_body(self);
}

/* Runs one index of a host task, in a scope for its children. */
static inline void call_host_body(struct worker *self, struct ce_task *task, ce_call_ *call,
                                  struct arguments with) {
    struct scope *outer = self->scope, *scope = nesting_enter(self, task);
    if (UNLIKELY(!scope))
        return;
    call_body(self, task, task->definition, call, with);
    nesting_leave(self, scope, outer);
}

static inline void call_with_params(struct worker *self, struct ce_task *task, ce_call_ *call,
                                    const int64_t *params) {
    struct arguments with = {task_inline_buffers(task, INPUTS), task_inline_buffers(task, OUTPUTS), params};
    if (task->definition->is_host)
        call_host_body(self, task, call, with);
    else
        call_body(self, task, task->definition, call, with);
}

APART static void call_with_reals(struct worker *self, struct ce_task *task) {
    int64_t params[CE_STORED_PARAMS_];
    double reals[CE_STORED_PARAMS_];
    for (uint32_t i = 0; i < CE_STORED_PARAMS_; i++) {
        struct param param = task_stored_param(task, i);
        params[i] = param.integer;
        reals[i] = param.real;
    }
    ce_call_ call = self->plain_call;
    call.reals = reals;
    call_with_params(self, task, &call, params);
}

static inline void call_plain_body(struct worker *self, struct ce_task *task) {
    worker_count_task(self);
    if (UNLIKELY(task->job.real_params))
        call_with_reals(self, task);
    else
        call_with_params(self, task, &self->plain_call, task->params);
}

HOT APART static void call_watched_body(struct worker *self, struct ce_task *task) {
    uint64_t started = observe_start(self);
    sanitizer_meet(self->tm);
    call_plain_body(self, task);
    sanitizer_meet(self->tm);
    if (self->lane)
        observe_body(self->lane, task, started, 1);
}

void run_plain_body(struct worker *self, struct ce_task *task) {
    if (UNLIKELY(self->is_watched))
        call_watched_body(self, task);
    else
        call_plain_body(self, task);
}

APART static bool run_by_items(struct worker *self, struct ce_task *task, const ce_call_ *call,
                               const ce_buffer_ *buffers) {
    struct outcome outcome = items_run(self, task, call, buffers);
    if (outcome.code != 0)
        failure_raise_outcome(task, &outcome);
    return !task_failure(task);
}

bool run_indices(struct worker *self, struct ce_task *task, ce_call_ *call, const ce_buffer_ *buffers) {
    if (UNLIKELY(task->details->options.is_grouped) && items_are_needed(task))
        return run_by_items(self, task, call, buffers);
    struct arguments with = {buffers, buffers + task->counts[INPUTS], task_params(task)};
    if (!task->definition->is_host) {
        /* A task that is split with a device has kept its portable definition. */
        call_body(self, task, cpu_version_of(task->definition), call, with);
        return !task_failure(task);
    }
    for (; call->x < call->end && !task_failure(task); call->x++)
        call_host_body(self, task, call, with);
    return !task_failure(task);
}

static bool prepare_host(const struct worker *self, struct ce_task *task, int list) {
    if (!self->tm->directory || task->details->devices.errand.is_prepared)
        return true;
    observe_subject(self, task);
    ce_status status = directory_prepare_host(self->tm->directory, task, list, task->details->options.piece);
    observe_subject(self, NULL);
    if (status != CE_OK)
        failure_raise_because(task, status, "");
    return status == CE_OK;
}

/* A post acts for the program: what it spawns is top-level. */
static struct job *run_post(struct worker *self, struct ce_task *task) {
    if (prepare_host(self, task, OUTPUTS)) {
        struct scope *outer = self->scope;
        self->scope = &self->tm->root;
        self->is_in_post = true;
        worker_update_mode(self);
        uint64_t started = observe_start(self);
        if (!body_call_post(task->details->options.post, task->details->options.post_argument))
            failure_raise_because(task, error_set(CE_ERR_TASK, "its post threw an exception"), "");
        manners_after_body(self);
        if (self->lane)
            observe_post(self->lane, task, started);
        self->is_in_post = false;
        worker_update_mode(self);
        self->scope = outer;
    }
    sanitizer_meet(self->tm);
    return graph_end(self, task);
}

HOT APART struct job *run_finish(struct worker *self, struct ce_task *task) {
    sanitizer_meet(self->tm);
    if (UNLIKELY(task->details->options.is_relayed))
        return relay_finish(self, task);
    if (UNLIKELY(task->details->options.has_choice))
        choose_note_end(self->tm, task);
    if (!task_has_post(task) || task_failure(task))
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
    if (!prepare_host(self, task, INPUTS) || !prepare_host(self, task, OUTPUTS))
        return run_finish(self, task);
    choose_note_start(task);
    copy_flipped_inputs(task);
    return launch_start(self, task);
}

static bool is_plain(const struct job *job) {
    return job->kind == JOB_PLAIN && !task_failure((const struct ce_task *)job);
}

APART static struct job *run_unusual(struct worker *self, struct job *job) {
    sanitizer_meet(self->tm);
    if (job->kind == JOB_PART)
        return launch_run_part(self, job);
    struct ce_task *task = (struct ce_task *)job;
    if (job->kind == JOB_POST)
        return run_post(self, task);
    if (task_failure(task) && failure_applies(self->tm, task))
        return task->details ? run_finish(self, task) : graph_end(self, task);
    if (is_plain(job))
        return job;
    worker_count_task(self);
    return run_detailed(self, task);
}

/* A worker with tiny tasks that follows the spawner closely takes cache lines that it is still writing, and
 * slows both. So it lets the spawner get ahead, unless that has stopped. */
APART static void keep_distance(struct worker *self, uint32_t sequence) {
    TaskManager *tm = self->tm;
    int64_t now = rough_clock_ns();
    bool is_quick = now - self->distance_checked_ns < DISTANCE_CHECK_INTERVAL * MAX_WORTHWHILE_BODY_NS;
    self->next_distance_check = sequence + DISTANCE_CHECK_INTERVAL;
    if (is_quick && self->role == ROLE_SPE && !spawn_log_task(tm->spawn_log, sequence + MIN_SPAWNER_LEAD))
        for (int64_t until = now + SPAWNER_HEAD_START_NS;
             !atomic_load_explicit(&tm->idle.ppe_is_helping, memory_order_relaxed) && now < until;
             now = rough_clock_ns())
            cpu_relax();
    self->distance_checked_ns = now;
}

static void prefetch_what_follows(struct worker *self, const struct ce_task *task) {
    enum { NEARLY_IN_ORDER = 3 };
    uint32_t sequence = task->job.sequence, step = sequence - self->latest_sequence;
    self->latest_sequence = sequence;
    if (step + NEARLY_IN_ORDER > 2 * NEARLY_IN_ORDER || task_scope(task) != &self->tm->root) {
        self->next_distance_check = sequence + DISTANCE_CHECK_INTERVAL / 4;
        graph_prefetch_successors(task);
        return;
    }
    if (UNLIKELY(comes_after(sequence, self->next_distance_check)))
        keep_distance(self, sequence);
    spawn_log_read_ahead(self->tm->spawn_log, task);
}

struct job *run_job(struct worker *self, struct job *job) {
    if (UNLIKELY(!is_plain(job)))
        return run_unusual(self, job);
    prefetch_what_follows(self, (struct ce_task *)job);
    run_plain_body(self, (struct ce_task *)job);
    return graph_end(self, (struct ce_task *)job);
}

APART struct job *run_stolen_job(struct worker *self, struct job *job) {
    if (!self->times_next_body)
        return run_job(self, job);
    struct ce_task *task = (struct ce_task *)job;
    int64_t taken = rough_clock_ns();
    if (!is_plain(job) || !task->definition->loops[0]) /* these reads take the misses on the task */
        return run_job(self, job);
    self->times_next_body = false;
    int64_t started = rough_clock_ns();
    run_plain_body(self, task);
    int64_t ended = rough_clock_ns(), body_ns = ended - started;
    job = graph_end(self, task);
    int64_t moving_ns = started - taken + rough_clock_ns() - ended;
    serve_rate_steal(self, body_ns >= MAX_WORTHWHILE_BODY_NS ||
                               (body_ns >= MIN_WORTHWHILE_BODY_NS && body_ns >= moving_ns));
    return job;
}
