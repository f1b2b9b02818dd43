/* The calls that create and describe a task. */
#include "core/api/describe.h"

#include "core/api/summary.h"
#include "core/task/slicing.h"

#include <string.h>

#define MAX_ENTRY_BYTES ((size_t)1 << 56)

RARE ce_status describe_too_late(HTask t, const char *call) {
    if (!t.slot)
        return error_set(CE_ERR_USAGE, "%s: the handle is empty, as after a failed ce_create_task", call);
    /* Another thread may be reusing the slot, so only its creator's own scope may look inside. */
    struct worker *self = worker_for(t.slot);
    const char *name = NULL;
    if (self) {
        scope_lock(self->spawner.scope);
        if (task_scope(t.slot) == self->spawner.scope && !handle_has_ended(t))
            name = task_name(t.slot);
        scope_unlock(self->spawner.scope);
    }
    if (name)
        return error_set(CE_ERR_USAGE, "%s: task '%s' is already spawned", call, name);
    return error_set(CE_ERR_USAGE, "%s: the task is already spawned", call);
}

APART static HTask create_in_general(TaskManager *tm, const ce_definition *definition) {
    static ce_identity_ identity;
    static const ce_definition missing = {.name = "(null)", .identity = &identity};
    if (!tm)
        return error_format("ce_create_task: the manager is NULL"), (HTask){0};
    if (manager_check_process(tm) != CE_OK)
        return (HTask){0};
    if (tm->summary) /* a manager's first task comes this way */
        summary_note_task(tm);
    struct worker *self = worker_of(&tm->crew);
    struct ce_task *task =
        self ? task_create(&self->spawner.stock, self->spawner.scope, definition ? definition : &missing)
             : NULL;
    if (!task)
        return scope_break_at(self ? self->spawner.scope : &tm->graph.root, NULL), (HTask){0};
    if (!definition)
        refuse(task, "ce_create_task needs a definition, such as CE_TASK(name)");
    return task_handle(task);
}

/* This and the other calls that every task makes try the usual case first, where they call nothing and so
 * save no registers. */
HOT HTask ce_create_task(TaskManager *tm, const ce_definition *definition) {
    struct worker *self = current_worker.worker;
    if (UNLIKELY(!tm || !definition || current_worker.stamp != tm->crew.stamp ||
                 !self->spawner.stock.tasks.free))
        return create_in_general(tm, definition);
    struct ce_task *task = task_create(&self->spawner.stock, self->spawner.scope, definition);
    return (HTask){task, task_generation(task)};
}

RARE static ce_status refuse_for_memory(struct ce_task *task) {
    return failure_refuse(task, error_no_memory());
}

static bool is_valid_range(const void *address, size_t bytes) {
    return address ? bytes < MAX_ENTRY_BYTES && (uintptr_t)address + bytes >= bytes : bytes == 0;
}

static ce_buffer_ buffer_of(const void *address, size_t bytes) {
    return (ce_buffer_){(char *)(uintptr_t)address, (int64_t)bytes};
}

APART static ce_status set_any_entry(struct ce_task *task, int list, size_t i, const void *address,
                                     size_t bytes) {
    if (i >= MAX_LIST_LENGTH)
        return refuse(task, "%s %zu is past the limit of %d entries", list_name(list), i, MAX_LIST_LENGTH);
    if (!is_valid_range(address, bytes))
        return refuse(task, "%s %zu, of %zu bytes, %s", list_name(list), i, bytes,
                      address ? "wraps around the address space" : "has a null address");
    struct worker *self = worker_for(task);
    /* Details make the spawn check the task in full, gaps included. */
    if (!self || !task_details(&self->spawner.stock, task) ||
        !task_extend_list(&self->spawner.stock, task, list, (uint32_t)i + 1))
        return refuse_for_memory(task);
    static max_align_t nothing; /* a body may add 0 to an empty entry's pointer, which C forbids for NULL */
    task_buffers(task, list)[i] = buffer_of(address ? address : &nothing, bytes);
    struct list_details *entries = &task->details->lists[list];
    if (i < entries->annotated && slice_is_in_tile(&entries->slices[i]))
        entries->slices[i] = (ce_slice){0};
    return CE_OK;
}

static inline ce_status set_entry(struct ce_task *task, int list, size_t i, const void *address,
                                  size_t bytes) {
    if (UNLIKELY(i != task->counts[list] || i >= inline_capacity(list) || !address ||
                 !is_valid_range(address, bytes)))
        return set_any_entry(task, list, i, address, bytes);
    task_inline_buffers(task, list)[i] = buffer_of(address, bytes);
    task->counts[list]++;
    return CE_OK;
}

ce_status ce_set_input(HTask t, size_t i, const void *address, size_t bytes) {
    if (UNLIKELY(!handle_is_unspawned(t)))
        return describe_too_late(t, __func__);
    return set_entry(t.slot, INPUTS, i, address, bytes);
}

ce_status ce_set_output(HTask t, size_t i, void *address, size_t bytes) {
    if (UNLIKELY(!handle_is_unspawned(t)))
        return describe_too_late(t, __func__);
    return set_entry(t.slot, OUTPUTS, i, address, bytes);
}

APART static ce_status set_further_param(struct ce_task *task, size_t i, struct param param) {
    if (i >= MAX_LIST_LENGTH)
        return refuse(task, "parameter %zu is past the limit of %d", i, MAX_LIST_LENGTH);
    struct worker *self = worker_for(task);
    if (!self || !task_extend_params(&self->spawner.stock, task, (uint32_t)i + 1))
        return refuse_for_memory(task);
    task->details->params[i] = param.integer;
    task->details->reals[i] = param.real;
    return CE_OK;
}

static bool stores_param(const struct ce_task *task, size_t i) {
    return i < CE_STORED_PARAMS_ && !(task->details && task->details->options.param_count);
}

APART static ce_status set_any_integer(struct ce_task *task, size_t i, int64_t value) {
    if (!stores_param(task, i))
        return set_further_param(task, i, param_of_integer(value));
    task->params[i] = value;
    task->job.real_params &= ~(1U << i);
    return CE_OK;
}

APART static ce_status set_late_param(HTask t, size_t i, struct param param, bool is_real, const char *call) {
    struct ce_graph *graph = recording_of(t);
    return graph ? graphs_set_param(graph, &graph->manager->crew, t, i, param, is_real)
                 : describe_too_late(t, call);
}

ce_status ce_set_param(HTask t, size_t i, int64_t value) {
    if (UNLIKELY(!handle_is_unspawned(t)))
        return set_late_param(t, i, param_of_integer(value), false, __func__);
    if (UNLIKELY(i >= CE_STORED_PARAMS_) || UNLIKELY(t.slot->details) || UNLIKELY(t.slot->job.real_params))
        return set_any_integer(t.slot, i, value);
    t.slot->params[i] = value;
    return CE_OK;
}

ce_status ce_set_param_double(HTask t, size_t i, double value) {
    if (UNLIKELY(!handle_is_unspawned(t)))
        return set_late_param(t, i, param_of_real(value), true, __func__);
    if (UNLIKELY(!stores_param(t.slot, i)))
        return set_further_param(t.slot, i, param_of_real(value));
    memcpy(&t.slot->params[i], &value, sizeof value);
    t.slot->job.real_params |= 1U << i;
    return CE_OK;
}

ce_status ce_set_param_float(HTask t, size_t i, float value) {
    return ce_set_param_double(t, i, value);
}

/* Readies entry `i` for a slice or a mode. */
static ce_status annotate(HTask t, int list, size_t i, const char *call) {
    if (!handle_is_unspawned(t))
        return describe_too_late(t, call);
    struct ce_task *task = t.slot;
    if (i >= task->counts[list] || task_buffers(task, list)[i].size == UNSET_ENTRY)
        return refuse(task, "%s: %s %zu is not declared yet", call, list_name(list), i);
    struct worker *self = worker_for(task);
    return self && task_annotate(&self->spawner.stock, task, list) ? CE_OK : refuse_for_memory(task);
}

static ce_status set_slice(HTask t, int list, size_t i, ce_slice *slice, const char *call) {
    ce_status status = annotate(t, list, i, call);
    if (status != CE_OK)
        return status;
    const char *fault = slice_fault(slice, list == OUTPUTS);
    if (fault)
        return refuse(t.slot, "the slice of %s %zu %s", list_name(list), i, fault);
    ce_slice *stored = &t.slot->details->lists[list].slices[i];
    if (UNLIKELY(slice_is_in_tile(stored)) && !slice_move_into_tile(slice, stored))
        return refuse(t.slot, "the slice of %s %zu has another pitch than its tile or box", list_name(list),
                      i);
    *stored = *slice;
    return CE_OK;
}

HOT ce_status ce_slice_input(HTask t, size_t i, ce_slice slice) {
    return set_slice(t, INPUTS, i, &slice, __func__);
}

HOT ce_status ce_slice_output(HTask t, size_t i, ce_slice slice) {
    return set_slice(t, OUTPUTS, i, &slice, __func__);
}

/* The last two are 0 for a tile. */
struct box {
    size_t row_bytes, rows, pitch, planes, plane_pitch;
};

/* From the first byte of some layers to their last, or MAX_ENTRY_BYTES if that is too far. */
static size_t span_of(size_t layer_bytes, size_t count, size_t pitch) {
    size_t last = 0;
    bool is_too_far =
        __builtin_mul_overflow(count - 1, pitch, &last) || (last | pitch | layer_bytes) >= MAX_ENTRY_BYTES;
    return is_too_far ? MAX_ENTRY_BYTES : last + layer_bytes;
}

static ce_status set_box(HTask t, int list, size_t i, const void *first, const struct box *box,
                         bool has_planes, const char *call) {
    if (UNLIKELY(!handle_is_unspawned(t)))
        return describe_too_late(t, call);
    struct ce_task *task = t.slot;
    if (box->pitch < box->row_bytes)
        return refuse(task, "%s %zu has a pitch of %zu bytes, which is smaller than its row of %zu",
                      list_name(list), i, box->pitch, box->row_bytes);
    if (!box->row_bytes || !box->rows || (has_planes && !box->planes))
        return set_entry(task, list, i, first, 0);
    size_t plane_span = span_of(box->row_bytes, box->rows, box->pitch);
    size_t span = has_planes ? span_of(plane_span, box->planes, box->plane_pitch) : plane_span;
    if (span >= MAX_ENTRY_BYTES || (uintptr_t)first + span < span)
        return refuse(task, "%s %zu, a %s, wraps around the address space", list_name(list), i,
                      has_planes ? "box" : "tile");
    if (has_planes && box->plane_pitch < plane_span)
        return refuse(task, "%s %zu has a plane pitch of %zu bytes, which is smaller than its plane of %zu",
                      list_name(list), i, box->plane_pitch, plane_span);
    ce_status status = set_entry(task, list, i, first, span);
    if (status == CE_OK && (status = annotate(t, list, i, call)) == CE_OK)
        task->details->lists[list].slices[i] = (ce_slice){.bytes = (int64_t)box->row_bytes,
                                                          .rows = (int64_t)box->rows,
                                                          .pitch = (int64_t)box->pitch,
                                                          .planes = (int64_t)box->planes,
                                                          .plane_pitch = (int64_t)box->plane_pitch,
                                                          .width_ = (int64_t)box->row_bytes,
                                                          .height_ = (int64_t)box->rows};
    return status;
}

ce_status ce_set_input_tile(HTask t, size_t i, const void *first, size_t row_bytes, size_t rows,
                            size_t pitch) {
    return set_box(t, INPUTS, i, first, &(struct box){row_bytes, rows, pitch, 0, 0}, false, __func__);
}

ce_status ce_set_output_tile(HTask t, size_t i, void *first, size_t row_bytes, size_t rows, size_t pitch) {
    return set_box(t, OUTPUTS, i, first, &(struct box){row_bytes, rows, pitch, 0, 0}, false, __func__);
}

ce_status ce_set_input_box(HTask t, size_t i, const void *first, size_t row_bytes, size_t rows, size_t pitch,
                           size_t planes, size_t plane_pitch) {
    return set_box(t, INPUTS, i, first, &(struct box){row_bytes, rows, pitch, planes, plane_pitch}, true,
                   __func__);
}

ce_status ce_set_output_box(HTask t, size_t i, void *first, size_t row_bytes, size_t rows, size_t pitch,
                            size_t planes, size_t plane_pitch) {
    return set_box(t, OUTPUTS, i, first, &(struct box){row_bytes, rows, pitch, planes, plane_pitch}, true,
                   __func__);
}

ce_status ce_overwrite(HTask t, size_t i) {
    ce_status status = annotate(t, OUTPUTS, i, __func__);
    if (status == CE_OK)
        t.slot->details->lists[OUTPUTS].modes[i].overwrite = true;
    return status;
}

ce_status ce_commute(HTask t, size_t i) {
    ce_status status = annotate(t, OUTPUTS, i, __func__);
    if (status == CE_OK)
        t.slot->details->lists[OUTPUTS].modes[i].commutes = t.slot->details->options.commutes = true;
    return status;
}

ce_status ce_gather_input(HTask t, size_t i) {
    ce_status status = annotate(t, INPUTS, i, __func__);
    if (status == CE_OK)
        t.slot->details->lists[INPUTS].modes[i].is_gathered = true;
    return status;
}

static ce_status set_remote(HTask t, int list, size_t i, const char *call) {
    ce_status status = annotate(t, list, i, call);
    if (status == CE_OK)
        t.slot->details->lists[list].modes[i].is_remote = true;
    return status;
}

ce_status ce_remote_input(HTask t, size_t i) {
    return set_remote(t, INPUTS, i, __func__);
}

ce_status ce_remote_output(HTask t, size_t i) {
    return set_remote(t, OUTPUTS, i, __func__);
}

ce_status ce_reduce(HTask t, size_t i, ce_reduction reduction, ce_type type) {
    ce_status status = annotate(t, OUTPUTS, i, __func__);
    if (status != CE_OK)
        return status;
    if ((unsigned)reduction > CE_MAX || (unsigned)type > CE_DOUBLE)
        return refuse(t.slot, "output %zu has an unknown reduction or type", i);
    struct entry_mode *mode = &t.slot->details->lists[OUTPUTS].modes[i];
    mode->reduction = (uint8_t)reduction;
    mode->type = (uint8_t)type;
    mode->combiner = NULL;
    return CE_OK;
}

ce_status ce_reduce_with(HTask t, size_t i, const ce_definition *combiner) {
    ce_status status = annotate(t, OUTPUTS, i, __func__);
    if (status != CE_OK)
        return status;
    if (!combiner || !combiner->combiner)
        return refuse(t.slot, "ce_reduce_with needs a combiner for output %zu, such as CE_COMBINER(name)", i);
    struct entry_mode *mode = &t.slot->details->lists[OUTPUTS].modes[i];
    mode->reduction = USER_REDUCTION;
    mode->type = 0;
    mode->combiner = combiner;
    return CE_OK;
}

static ce_status set_element(HTask t, int list, size_t i, const ListElement *element) {
    bool has_mode =
        element->overwrite || element->commutes || element->reduction != CE_NO_REDUCTION || element->combiner;
    if (has_mode && list == INPUTS)
        return refuse(
            t.slot, "input %zu has an overwrite flag, commutes or is a reduction, which are for outputs", i);
    struct box box = {element->size, element->rows, element->pitch, element->planes, element->plane_pitch};
    bool has_planes = box.planes || box.plane_pitch;
    ce_status status = box.rows || box.pitch || has_planes
                           ? set_box(t, list, i, element->addr, &box, has_planes, "ListData")
                           : set_entry(t.slot, list, i, element->addr, element->size);
    ce_slice slice = element->slice;
    if (status == CE_OK && !slices_are_equal(&slice, &no_slice))
        status = set_slice(t, list, i, &slice, "ListData");
    if (status == CE_OK && element->overwrite)
        status = ce_overwrite(t, i);
    if (status == CE_OK && element->commutes)
        status = ce_commute(t, i);
    if (status == CE_OK && element->reduction != CE_NO_REDUCTION)
        status = ce_reduce(t, i, element->reduction, element->type);
    if (status == CE_OK && element->combiner)
        status = ce_reduce_with(t, i, element->combiner);
    return status;
}

static ce_status set_list(HTask t, int list, const ListData *data, const char *call) {
    if (!handle_is_unspawned(t))
        return describe_too_late(t, call);
    if (!data || (data->length && !data->element))
        return refuse(t.slot, "%s: the list, or its elements, are null", call);
    if (data->length > MAX_LIST_LENGTH)
        return refuse(t.slot, "%s: %zu entries are past the limit of %d", call, data->length,
                      MAX_LIST_LENGTH);
    t.slot->counts[list] = 0;
    if (t.slot->details)
        t.slot->details->lists[list].annotated = 0;
    ce_status status = CE_OK;
    for (size_t i = 0; i < data->length && status == CE_OK; i++)
        status = set_element(t, list, i, &data->element[i]);
    return status;
}

ce_status ce_set_inputs(HTask t, const ListData *list) {
    return set_list(t, INPUTS, list, __func__);
}

ce_status ce_set_outputs(HTask t, const ListData *list) {
    return set_list(t, OUTPUTS, list, __func__);
}

struct task_options *describe_options(HTask t, const char *call, ce_status *status) {
    if (!handle_is_unspawned(t))
        return *status = describe_too_late(t, call), NULL;
    struct worker *self = worker_for(t.slot);
    if (!self || !task_details(&self->spawner.stock, t.slot))
        return *status = refuse_for_memory(t.slot), NULL;
    *status = CE_OK;
    return &t.slot->details->options;
}

ce_status ce_flip(HTask t) {
    ce_status status = CE_OK;
    struct task_options *options = describe_options(t, __func__, &status);
    if (options)
        options->flips = true;
    return status;
}

ce_status ce_set_local(HTask t, size_t bytes) {
    ce_status status = CE_OK;
    struct task_options *options = describe_options(t, __func__, &status);
    if (options)
        options->local_bytes = bytes;
    return status;
}

ce_status ce_set_post(HTask t, void (*post)(void *argument), void *argument) {
    ce_status status = CE_OK;
    struct task_options *options = describe_options(t, __func__, &status);
    if (options) {
        options->post = post;
        options->post_argument = argument;
    }
    return status;
}

ce_status ce_set_priority(HTask t, int priority) {
    /* Details would slow the task down for nothing where nobody can see its priority. */
    if (handle_is_unspawned(t) && !manager_of(t.slot)->reads_priorities)
        return CE_OK;
    ce_status status = CE_OK;
    struct task_options *options = describe_options(t, __func__, &status);
    if (options)
        options->priority = priority;
    return status;
}

ce_status ce_set_cpu(HTask t, int where) {
    if (UNLIKELY(!handle_is_unspawned(t)))
        return describe_too_late(t, __func__);
    if (where < 0)
        return refuse(t.slot, "ce_set_cpu: that place does not exist");
    if (where >= CE_RANK(0)) {
        t.slot->job.place = (int16_t)ce_least_(FIRST_RANK_PLACE + where - CE_RANK(0), INT16_MAX);
        return CE_OK;
    }
    /* Past the limit no worker exists; the kind of worker, in the lowest bit, is kept. */
    t.slot->job.place = (int16_t)(where < CE_SPE(MAX_WORKERS) ? where : CE_SPE(MAX_WORKERS) + where % 2);
    return CE_OK;
}

RARE ce_status describe_wrong_scope(HTask t, const char *call) {
    const char *name = handle_is_unspawned(t) ? task_name(t.slot) : NULL; /* or else its owner may reuse it */
    return error_set(CE_ERR_USAGE, "%s: %s%s%s belongs to the host task, or the top level, that created it",
                     call, name ? "task '" : "the task", name ? name : "", name ? "'" : "");
}
