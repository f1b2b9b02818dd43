#include "core/cpu/view.h"

#include "core/cpu/items.h"
#include "core/cpu/run.h"
#include "core/cpu/stores.h"
#include "core/task/reduce.h"

#include <string.h>

static size_t aligned(size_t bytes) {
    return round_up(bytes, MEMORY_ALIGNMENT);
}

static bool is_reduction(const struct ce_task *task, uint32_t output) {
    return task_mode(task, OUTPUTS, output).reduction != CE_NO_REDUCTION;
}

static bool has_blocks(const struct view *view) {
    return view->block_units != INT64_MAX;
}

/* The stride that all entries share, if indices are independent and there is a loop for it. */
static int shared_stride(const struct ce_task *task) {
    const struct details *details = task->details;
    const struct task_options *options = &details->options;
    if (options->is_grouped || options->reduces || options->local_bytes)
        return CE_MIXED_STRIDES_;
    if (!options->is_sliced)
        return 0;
    int64_t stride = details->lists[task->counts[INPUTS] ? INPUTS : OUTPUTS].slices[0].stride_x;
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            if (details->lists[list].slices[i].stride_x != stride)
                return CE_MIXED_STRIDES_;
    return stride == 0 || stride == 4 || stride == 8 ? (int)stride : CE_MIXED_STRIDES_;
}

static ce_buffer_ buffer_of(const struct view *view, int list, uint32_t i) {
    if (LIKELY(!view->located))
        return task_buffers(view->task, list)[i];
    const struct call_entry *entry = &view->located[list == INPUTS ? i : view->task->counts[INPUTS] + i];
    return (ce_buffer_){(char *)((uintptr_t)entry->at.storage + entry->at.offset), (int64_t)entry->size};
}

static void find_origins(struct view *view, char *copies) {
    struct ce_task *task = view->task;
    ce_buffer_ *origin = view->origins;
    for (int list = 0; list < LISTS; list++) {
        for (uint32_t i = 0; i < task->counts[list]; i++, origin++) {
            *origin = buffer_of(view, i < task_flip_count(task) ? OUTPUTS : list, i);
            if (list == OUTPUTS && view->has_private_copies && is_reduction(task, i)) {
                origin->base = copies;
                copies += aligned((size_t)origin->size);
                reduction_fill(reduction_of(task_mode(task, OUTPUTS, i)), *origin);
            }
        }
    }
}

/* The workspace holds the origins, the same moved to the current row, local memory, private copies and their
 * totals. A local store has its own local memory, and that room then holds the entries for it. */
static bool lay_out(struct view *view, struct worker *self, struct ce_task *task, struct lock *merging) {
    const struct task_options *options = &task->details->options;
    view->task = task;
    view->merging = merging;
    view->started = observe_start(self->spawner.lane);
    view->units_run = 0;
    view->block_units = UNLIKELY(options->reduces) ? reduction_block_units(task) : INT64_MAX;
    view->has_private_copies = options->reduces && (merging || has_blocks(view));
    size_t local_at = aligned(2 * task_entry_count(task) * sizeof(ce_buffer_));
    size_t local_bytes = UNLIKELY(options->runs_in_store) ? task_entry_count(task) * sizeof(struct call_entry)
                                                          : options->local_bytes;
    size_t copies_at = local_at + aligned(local_bytes);
    size_t copy_bytes = view->has_private_copies ? reduction_all_copy_bytes(task) : 0;
    size_t total_bytes = has_blocks(view) ? copy_bytes / sizeof(float) * sizeof(double) : 0;
    view->workspace = workspace_take(self, copies_at + copy_bytes + total_bytes);
    if (!view->workspace.memory) {
        failure_raise(task, error_set(CE_ERR_MEMORY, "task '%s' failed: out of memory", task_caption(task)));
        return false;
    }
    view->origins = (void *)view->workspace.memory;
    find_origins(view, view->workspace.memory + copies_at);
    view->totals = (void *)(view->workspace.memory + copies_at + copy_bytes);
    if (UNLIKELY(total_bytes))
        memset(view->totals, 0, total_bytes);
    view->buffers = view->origins + (options->is_sliced ? task_entry_count(task) : 0);

    ce_call_ *call = &view->call;
    *call = self->plain_call;
    call->geometry = &options->geometry;
    call->param_count = (int)options->param_count;
    call->reals = task_reals(task);
    call->stride = shared_stride(task);
    call->local_memory = local_bytes || options->runs_in_store ? view->workspace.memory + local_at : NULL;
    for (int list = 0; list < LISTS && options->is_sliced; list++)
        call->slices[list] = call->layouts[list] = task->details->lists[list].slices;
    return true;
}

HOT bool view_open(struct view *view, struct worker *self, struct ce_task *task, struct lock *merging) {
    view->definition = cpu_version_of(task->definition); /* the placer leaves a task its portable one */
    view->located = NULL;
    return lay_out(view, self, task, merging);
}

bool view_open_located(struct view *view, struct worker *self, struct ce_task *task,
                       const struct task_call *call) {
    view->definition = call->definition;
    view->located = call->entries;
    bool has_opened = lay_out(view, self, task, NULL);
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
        view->call.stride,
        task->details->options.shared_axes,
        self,
        task->details->options.is_grouped && items_are_needed(task, view->definition) ? task : NULL};
    for (size_t i = 0; i < task_entry_count(task); i++)
        entries[i].at.offset = (uintptr_t)view->origins[i].base;
    call.task.definition = view->definition;
    call.task.worker = self->plain_call.worker;
    struct outcome outcome = {0};
    run_before_body(self, view->definition);
    observe_subject(self->spawner.lane, task);
    ce_status status = self->crew->stores->run(self->crew->stores, &call, first, end, &outcome);
    observe_subject(self->spawner.lane, NULL);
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

static void end_block(const struct view *view, bool is_last) {
    struct ce_task *task = view->task;
    double *totals = view->totals;
    for (uint32_t i = 0; i < task->counts[OUTPUTS];
         totals += reduction_copy_bytes(task, i++) / sizeof(float)) {
        ce_buffer_ copy = view->origins[task->counts[INPUTS] + i];
        if (reduction_sums_floats(task_mode(task, OUTPUTS, i)) && is_last)
            reduction_end_blocks(copy, totals);
        else if (reduction_sums_floats(task_mode(task, OUTPUTS, i)))
            reduction_end_block(copy, totals);
    }
}

APART static bool run_in_blocks(struct view *view, struct worker *self, int64_t first, int64_t end) {
    while (first < end) {
        int64_t count = ce_least_(end - first, view->block_units - view->units_run % view->block_units);
        if (!run_units(view, self, first, first + count))
            return false;
        if (view->units_run % view->block_units == 0)
            end_block(view, false);
        first += count;
    }
    return true;
}

bool view_run(struct view *view, struct worker *self, int64_t first, int64_t end) {
    return UNLIKELY(has_blocks(view)) ? run_in_blocks(view, self, first, end)
                                      : run_units(view, self, first, end);
}

APART static void merge_copies(const struct view *view) {
    struct ce_task *task = view->task;
    if (has_blocks(view))
        end_block(view, true);
    if (view->merging)
        lock_take(view->merging);
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++)
        if (is_reduction(task, i))
            reduction_merge(reduction_of(task_mode(task, OUTPUTS, i)), buffer_of(view, OUTPUTS, i),
                            view->origins[task->counts[INPUTS] + i].base);
    if (view->merging)
        lock_give(view->merging);
}

void view_close(struct view *view, struct worker *self) {
    if (view->has_private_copies)
        merge_copies(view);
    workspace_give(self, view->workspace);
    if (UNLIKELY(self->spawner.lane) && view->units_run > 0)
        observe_body(self->spawner.lane, view->task, view->started,
                     task_groups_in(view->task, view->units_run));
}
