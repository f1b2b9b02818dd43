#include "core/offload.h"

#include "core/choose.h"
#include "core/costs.h"
#include "core/dispatch.h"
#include "core/launch.h"
#include "core/observe.h"
#include "core/place.h"
#include "core/refusals.h"
#include "core/serve.h"
#include "os/clock.h"

struct device_call offload_describe(const struct worker *self, struct ce_task *task,
                                    struct device_entry *entries) {
    struct device_entry *entry = entries;
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            *entry++ = (struct device_entry){.size = range_bytes(task_range(task, list, i)),
                                             .slice = task_slice(task, list, i),
                                             .mode = task_entry_mode(task, list, i)};
    const struct task_options *options = &task->details->options;
    return (struct device_call){
        .definition = self->device ? gpu_version_of(task->definition) : task->definition,
        .geometry = options->geometry,
        .is_grouped = options->is_grouped,
        .counts = {(int)task->counts[INPUTS], (int)task->counts[OUTPUTS]},
        .entries = entries,
        .params = task_params(task),
        .reals = task_reals(task),
        .param_count = options->param_count ? (int)options->param_count : CE_STORED_PARAMS_,
        .local_bytes = options->local_bytes,
        .worker = self->plain_call.worker,
    };
}

static int device_number(const struct worker *self) {
    return self->seat - first_device_seat(self->tm);
}

void offload_pause(struct worker *self, int64_t idle_ns) {
    if (idle_ns < DEVICE_SPIN_FACTOR * self->tm->spin_ns)
        serve_pause(self, idle_ns);
    else
        idle_nap(self, clock_ns() + ce_least_(idle_ns / DEVICE_NAP_DIVISOR, MAX_DEVICE_NAP_NS));
}

/* Waits until the queue is empty, and restarts it after a failure. */
static ce_status await_queue(struct worker *self, struct outcome *outcome) {
    struct device *device = self->device;
    bool has_ended = false;
    ce_status status = CE_OK;
    device->mark(device, 0);
    for (int64_t start = clock_ns();
         (status = device->poll(device, 0, &has_ended, outcome)) == CE_OK && !has_ended;)
        offload_pause(self, clock_ns() - start);
    if (status != CE_OK || outcome->code != 0)
        device->restart(device);
    return status;
}

/* The uploads and the body are timed apart, since the next such task may find its bytes in place. */
static ce_status time_uploads(struct worker *self, struct ce_task *task,
                              const struct preparation *preparation) {
    ce_status status = preparation->uploaded ? await_queue(self, &(struct outcome){0}) : CE_OK;
    int64_t now = task->details->devices.choice.started_ns = clock_ns();
    costs_record_transfer(chooser_costs(self->tm->chooser), device_number(self), UPLOAD,
                          preparation->uploaded, now - preparation->first_upload_ns);
    return status;
}

static ce_status submit(struct worker *self, struct ce_task *task, struct preparation *preparation,
                        int ticket) {
    size_t count = (size_t)task->counts[INPUTS] + task->counts[OUTPUTS];
    struct workspace workspace = workspace_take(self, count * sizeof(struct device_entry));
    if (!workspace.memory)
        return error_no_memory();
    struct device_entry *entries = (void *)workspace.memory;
    struct device_call call = offload_describe(self, task, entries);
    call.ticket = ticket;
    call.attempt = &preparation->attempt;
    for (int axis = 0; axis < 3; axis++) {
        bool is_cut = preparation->piece.end > 0 && axis == piece_axis(&call.geometry);
        call.from[axis] = is_cut ? preparation->piece.first : 0;
        call.until[axis] = is_cut ? preparation->piece.end : call.geometry.groups[axis];
    }
    observe_subject(self, task);
    ce_status status =
        directory_prepare_device(self->tm->directory, device_number(self), task, preparation, entries);
    if (status == CE_OK && task->details->devices.choice.is_timed && preparation->piece.end == 0)
        status = time_uploads(self, task, preparation);
    if (status == CE_OK && !preparation->must_wait && geometry_groups(&call.geometry) > 0)
        status = self->device->run(self->device, &call);
    if (!preparation->must_wait && (status == CE_OK || preparation->attempt.has_begun)) {
        ce_status committed =
            directory_commit_device(self->tm->directory, device_number(self), task, preparation->piece);
        status = committed != CE_OK ? committed : status;
    }
    observe_subject(self, NULL);
    workspace_give(self, workspace);
    return status;
}

/* A driver may tell of one only when a command is to use the memory. */
static bool is_shortage(ce_status status, struct attempt attempt) {
    return status == CE_ERR_MEMORY && !attempt.has_begun && !attempt.is_refused;
}

static bool is_refusal(struct attempt attempt) {
    return attempt.is_refused && !attempt.has_begun;
}

bool offload_enqueue(struct worker *self, struct ce_task *task, struct preparation *preparation, int ticket) {
    ce_status status = submit(self, task, preparation, ticket);
    if (is_shortage(status, preparation->attempt) ||
        (is_refusal(preparation->attempt) && task->details->devices.choice.may_use_cpu))
        return false;
    if (status != CE_OK)
        failure_raise_because(task, status, "");
    return !preparation->must_wait;
}

/* Runs the groups of `rest`, in pieces as large as fit. *cannot_start tells of a failure before the first. */
static ce_status run_pieces(struct worker *self, struct ce_task *task, struct piece rest, bool is_whole,
                            bool *cannot_start) {
    bool evicts = false;
    for (int64_t length = rest.end - rest.first; !task_failure(task);) {
        struct piece piece = {rest.first, ce_least_(rest.first + length, rest.end)};
        struct preparation preparation = {
            .piece = is_whole ? WHOLE_TASK : piece, .is_alone = true, .evicts = evicts};
        struct outcome outcome = {0};
        ce_status status = submit(self, task, &preparation, 1), awaited = await_queue(self, &outcome);
        bool is_short = is_shortage(status, preparation.attempt);
        if (is_short && !evicts && !preparation.is_too_large) {
            evicts = true;
            continue;
        }
        if (is_short && length > 1 && piece_can_cut(task)) {
            length = (length + 1) / 2;
            is_whole = false;
            continue;
        }
        *cannot_start = rest.first == 0 && (is_short || is_refusal(preparation.attempt));
        if (status != CE_OK || awaited != CE_OK)
            return awaited != CE_OK ? awaited : status;
        if (outcome.code != 0)
            failure_raise_outcome(task, &outcome);
        if ((rest.first = piece.end) == rest.end)
            break;
    }
    return CE_OK;
}

static ce_status start_cpu_share(struct worker *self, struct ce_task *task, struct piece piece,
                                 int64_t length) {
    TaskManager *tm = self->tm;
    ce_status status = CE_OK;
    observe_subject(self, task);
    for (int list = 0; list < LISTS && status == CE_OK; list++)
        status = directory_prepare_host(tm->directory, task, list, piece);
    observe_subject(self, NULL);
    task->details->devices.choice.started_ns = clock_ns();
    if (status == CE_OK && !launch_beside_device(self, task, task_units(task) / length * piece.end))
        return error_no_memory();
    tm->split_tasks += status == CE_OK;
    return status;
}

bool offload_alone(struct worker *self, struct ce_task *task) {
    const ce_geometry_ *geometry = &task->details->options.geometry;
    struct piece rest = {task->details->devices.choice.cpu_groups, geometry->groups[piece_axis(geometry)]};
    struct piece given = task->details->options.piece;
    ce_status status =
        rest.first > 0 ? start_cpu_share(self, task, (struct piece){0, rest.first}, rest.end) : CE_OK;
    bool is_shared = rest.first > 0 && status == CE_OK;
    bool cannot_start = false;
    if (status == CE_OK)
        status = run_pieces(self, task, given.end ? given : rest, !is_shared && !given.end, &cannot_start);
    if (cannot_start && task->details->devices.choice.may_use_cpu) {
        refusals_note(chooser_refusals(self->tm->chooser), task_name(task), ce_error(NULL));
        choose_cpu_instead(self->tm, task);
        dispatch(self, &task->job);
        return false;
    }
    worker_count_task(self);
    if (status != CE_OK)
        failure_raise_because(task, status, "");
    return !is_shared || launch_leave(task);
}
