#include "core/cpu/view.h"

#include "core/cpu/items.h"
#include "core/cpu/run.h"
#include "core/cpu/stores.h"
#include "core/task/form.h"
#include "core/task/reduce.h"

static size_t aligned(size_t bytes) {
    return round_up(bytes, MEMORY_ALIGNMENT);
}

static bool is_reduction(const struct ce_task *task, uint32_t output) {
    return task_mode(task, OUTPUTS, output).reduction != CE_NO_REDUCTION;
}

static bool has_blocks(const struct view *view) {
    return view->block_units != INT64_MAX;
}

static ce_buffer_ buffer_of(const struct view *view, int list, uint32_t i) {
    if (LIKELY(!view->located))
        return task_buffers(view->task, list)[i];
    const struct call_entry *entry = &view->located[list == INPUTS ? i : view->task->counts[INPUTS] + i];
    return (ce_buffer_){(char *)((uintptr_t)entry->at.storage + entry->at.offset), (int64_t)entry->size};
}

static void find_origins(struct view *view) {
    struct ce_task *task = view->task;
    ce_buffer_ *origin = view->origins;
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            *origin++ = buffer_of(view, i < task_flip_count(task) ? OUTPUTS : list, i);
}

static void end_block(struct view *view, bool is_last) {
    struct ce_task *task = view->task;
    double *totals = view->totals;
    for (uint32_t i = 0; i < task->counts[OUTPUTS];
         totals += reduction_copy_bytes(task, i++) / sizeof(float)) {
        if (reduction_sums_floats(task_mode(task, OUTPUTS, i)) && is_last)
            reduction_end_blocks(view->targets[i], totals);
        else if (reduction_sums_floats(task_mode(task, OUTPUTS, i)))
            reduction_end_block(view->targets[i], totals, !view->has_totals);
    }
    view->has_totals = true;
}

/* Without copies, the thread updates the outputs themselves. What they held counts as a block. */
APART static void find_targets(struct view *view, char *copies, bool are_new) {
    struct ce_task *task = view->task;
    ce_buffer_ *outputs = view->origins + task->counts[INPUTS];
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++) {
        if (copies && is_reduction(task, i)) {
            outputs[i].base = copies;
            copies += reduction_copy_bytes(task, i);
            if (are_new)
                reduction_fill(reduction_of(task_mode(task, OUTPUTS, i)), outputs[i]);
        }
        view->targets[i] = outputs[i];
    }
    view->has_totals = false;
    if (has_blocks(view) && !are_new)
        end_block(view, false);
}

static void choose_form(struct view *view) {
    const struct task_options *options = &view->task->details->options;
    ce_form_ *form = &view->call.form;
    view->block_units = UNLIKELY(options->reduces) ? reduction_block_units(view->task) : INT64_MAX;
    form_find(form, view->task,
              view->definition->body && !options->runs_in_store && view->block_units >= MIN_SPREAD_BLOCK);
    if (form->spread[OUTPUTS] && has_blocks(view)) /* each lane has only its share of the terms */
        view->block_units *= form->strip / 2;
}

RARE bool view_refuse_for_memory(struct ce_task *task) {
    failure_raise(task, error_set(CE_ERR_MEMORY, "task '%s' failed: out of memory", task_caption(task)));
    return false;
}

/* The workspace holds the origins, the same moved to the current row, the targets, local memory, spread
 * entries, and the totals. A local store has its own local memory, and that room then
 * holds the entries for it. */
static bool lay_out(struct view *view, struct worker *self, struct ce_task *task, char *copies,
                    bool are_new) {
    const struct task_options *options = &task->details->options;
    ce_call_ *call = &view->call;
    *call = self->plain_call;
    view->task = task;
    view->units_run = 0;
    choose_form(view);
    size_t local_at = aligned(3 * task_entry_count(task) * sizeof(ce_buffer_));
    size_t local_bytes = UNLIKELY(options->runs_in_store) ? task_entry_count(task) * sizeof(struct call_entry)
                                                          : options->local_bytes;
    size_t spread_at = local_at + aligned(local_bytes),
           totals_at = spread_at + aligned(form_spread_bytes(&call->form));
    size_t total_bytes =
        has_blocks(view) ? reduction_all_copy_bytes(task) / sizeof(float) * sizeof(double) : 0;
    view->workspace = workspace_take(self, totals_at + total_bytes);
    if (!view->workspace.memory)
        return view_refuse_for_memory(task);
    view->started = observe_start(self->spawner.lane, EVENT_TASK, task);
    view->origins = (void *)view->workspace.memory;
    view->targets = view->origins + 2 * task_entry_count(task);
    view->totals = (void *)(view->workspace.memory + totals_at);
    find_origins(view);
    if (UNLIKELY(options->reduces))
        find_targets(view, copies, are_new);
    if (UNLIKELY(call->form.strip))
        form_spread(&call->form, task, view->origins, view->workspace.memory + spread_at);
    view->buffers = view->origins + (options->is_sliced ? task_entry_count(task) : 0);

    call->geometry = &options->geometry;
    call->param_count = (int)options->param_count;
    call->reals = task_reals(task);
    call->local_memory = local_bytes || options->runs_in_store ? view->workspace.memory + local_at : NULL;
    for (int list = 0; list < LISTS && options->is_sliced; list++)
        call->slices[list] = call->layouts[list] = task->details->lists[list].slices;
    return true;
}

bool view_open_on(struct view *view, struct worker *self, struct ce_task *task, char *copies, bool are_new) {
    view->definition = cpu_version_of(task->definition); /* the placer leaves a task its portable one */
    view->located = NULL;
    return lay_out(view, self, task, copies, are_new);
}

HOT bool view_open(struct view *view, struct worker *self, struct ce_task *task) {
    return view_open_on(view, self, task, NULL, false);
}

bool view_open_located(struct view *view, struct worker *self, struct ce_task *task,
                       const struct task_call *call) {
    view->definition = call->definition;
    view->located = call->entries;
    bool has_opened = lay_out(view, self, task, NULL, false);
    view->call.worker = call->worker;
    return has_opened;
}

static void move_to_row(struct view *view) {
    const ce_call_ *call = &view->call;
    const ce_buffer_ *origin = view->origins;
    ce_buffer_ *moved = view->buffers;
    for (int list = 0; list < LISTS; list++) {
        for (uint32_t i = 0; i < view->task->counts[list]; i++, origin++) {
            int64_t start = ce_slice_start_(call->slices[list][i], 0, call->y, call->z);
            *moved++ = (ce_buffer_){start ? origin->base + start : origin->base, origin->size};
        }
    }
}

APART static bool run_in_store(struct view *view, struct worker *self, int64_t first, int64_t end) {
    struct ce_task *task = view->task;
    struct call_entry *entries = view->call.local_memory;
    struct store_call call = {
        task_describe(task, WHOLE_TASK, entries),
        view->definition->loops[self->simd_level],
        view->call.form,
        self,
        task->details->options.is_grouped && items_are_needed(task, view->definition) ? task : NULL,
        task};
    for (size_t i = 0; i < task_entry_count(task); i++)
        entries[i].at.offset = (uintptr_t)view->origins[i].base;
    call.task.definition = view->definition;
    call.task.worker = self->plain_call.worker;
    struct outcome outcome = {0};
    run_before_body(self, view->definition);
    observe_subject(self->spawner.lane, task);
    ce_status status = self->crew->stores->run(self->crew->stores, &call, first, end, &outcome);
    observe_subject(self->spawner.lane, NULL);
    if (status != CE_OK && self->crew->monitor)
        self->crew->monitor->fail_in_store(self->crew->monitor, task, status);
    if (status != CE_OK)
        failure_raise_because(task, status, "");
    else if (outcome.code != 0)
        failure_raise_outcome(task, &outcome);
    return !task_failure(task);
}

static bool run_units(struct view *view, struct worker *self, int64_t first, int64_t end) {
    view->units_run += end - first;
    if (UNLIKELY(view->task->details->options.runs_in_store))
        return run_in_store(view, self, first, end);
    ce_call_ *call = &view->call;
    const int64_t *groups = call->geometry->groups;
    int64_t row = first < groups[0] ? 0 : first / groups[0];
    call->z = row < groups[1] ? 0 : row / groups[1];
    call->y = row - call->z * groups[1];
    for (int64_t row_start = row * groups[0]; row_start < end; row_start += groups[0]) {
        call->x = first > row_start ? first - row_start : 0;
        call->end = ce_least_(groups[0], end - row_start);
        if (view->task->details->options.is_sliced)
            move_to_row(view);
        if (!run_indices(self, view->task, view->definition, call, view->buffers))
            return false;
        if (++call->y == groups[1]) {
            call->y = 0;
            call->z++;
        }
    }
    return true;
}

static void collect(const struct view *view, bool goes_on) {
    form_collect(&view->call.form, view->task, view->origins + view->task->counts[INPUTS], view->targets,
                 goes_on);
}

APART static bool run_in_blocks(struct view *view, struct worker *self, int64_t first, int64_t end) {
    while (first < end) {
        int64_t count = ce_least_(end - first, view->block_units - view->units_run % view->block_units);
        if (!run_units(view, self, first, first + count))
            return false;
        if (view->units_run % view->block_units == 0) {
            collect(view, true);
            end_block(view, false);
        }
        first += count;
    }
    return true;
}

bool view_run(struct view *view, struct worker *self, int64_t first, int64_t end) {
    return UNLIKELY(has_blocks(view)) ? run_in_blocks(view, self, first, end)
                                      : run_units(view, self, first, end);
}

APART static void finish_reductions(struct view *view) {
    collect(view, false);
    if (view->has_totals)
        end_block(view, true);
}

void view_close(struct view *view, struct worker *self) {
    if (UNLIKELY(view->task->details->options.reduces))
        finish_reductions(view);
    workspace_give(self, view->workspace);
    if (UNLIKELY(self->spawner.lane) && view->units_run > 0)
        observe_body(self->spawner.lane, view->task, view->started,
                     task_groups_in(view->task, view->units_run));
    else if (UNLIKELY(self->spawner.lane))
        lane_leave(self->spawner.lane);
}
