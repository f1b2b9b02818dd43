#include "core/task/validate.h"

#include "core/task/access.h"
#include "core/task/reduce.h"

#include <inttypes.h>
#include <stdlib.h>

#define mistake(...) error_set(CE_ERR_USAGE, __VA_ARGS__)

/* Up to this many entries, trying each pair beats sorting. */
enum { FEW_ENTRIES = 24 };
enum { ALL_AXES = 7 };

/* The little of an access that finding overlaps needs. */
struct entry {
    struct range range;
    int list;
    uint32_t i;
};

static struct entry entry_of(struct ce_task *task, int list, uint32_t i) {
    return (struct entry){task_range(task, list, i), list, i};
}

HOT APART static ce_status check_shared_range(struct ce_task *task, uint32_t i, int other_list, uint32_t j) {
    struct access output = task_access(task, OUTPUTS, i, WHOLE_TASK),
                  other = task_access(task, other_list, j, WHOLE_TASK);
    struct slicing written = access_touched(task, OUTPUTS, i), touched = access_touched(task, other_list, j);
    bool is_in_place = other.list == INPUTS && other.range.start == output.range.start &&
                       other.range.end == output.range.end && !output.mode.reduction &&
                       !access_is_copied(task, output) && !access_is_copied(task, other) &&
                       slices_are_equal(&written.slice, &touched.slice);
    bool is_idle = geometry_groups(task_geometry(task)) == 0 && (written.slice.bytes || touched.slice.bytes);
    enum layout layout = is_in_place || is_idle ? LAYOUT_APART : slicings_compare(&written, &touched);
    if (layout == LAYOUT_OVERLAP)
        return mistake("output %" PRIu32 " overlaps %s %" PRIu32
                       "; only an input with the same range and slices may share an output's bytes",
                       output.i, list_name(other.list), other.i);
    return layout == LAYOUT_NO_MEMORY ? error_no_memory() : CE_OK;
}

/* Tiles of one matrix have hulls that overlap. */
HOT APART static bool entries_overlap(const struct ce_task *task, struct entry a, struct entry b) {
    struct footprint first = entry_footprint(a.range, task_slice_at(task, a.list, a.i)),
                     second = entry_footprint(b.range, task_slice_at(task, b.list, b.i));
    return footprints_overlap(&first, &second);
}

static ce_status check_pair(struct ce_task *task, struct entry output, struct entry other) {
    return ranges_overlap(output.range, other.range) && entries_overlap(task, output, other)
               ? check_shared_range(task, output.i, other.list, other.i)
               : CE_OK;
}

static ce_status check_each_pair(struct ce_task *task) {
    ce_status status = CE_OK;
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++) {
        for (uint32_t j = 0; j < task->counts[INPUTS] && status == CE_OK; j++)
            status = check_pair(task, entry_of(task, OUTPUTS, i), entry_of(task, INPUTS, j));
        for (uint32_t j = 0; j < i && status == CE_OK; j++)
            status = check_pair(task, entry_of(task, OUTPUTS, i), entry_of(task, OUTPUTS, j));
    }
    return status;
}

static int by_start(const void *a, const void *b) {
    uintptr_t first = ((const struct entry *)a)->range.start, second = ((const struct entry *)b)->range.start;
    return (first > second) - (first < second);
}

/* Checks each entry of `early` against those of `late` that start inside it. Both are sorted. */
static ce_status check_sorted(struct ce_task *task, const struct entry *early, const struct entry *late) {
    ce_status status = CE_OK;
    uint32_t late_count = task->counts[late->list], first = 0;
    for (uint32_t i = 0; i < task->counts[early->list]; i++) {
        while (first < late_count && late[first].range.start < early[i].range.start)
            first++;
        for (uint32_t j = early == late ? i + 1 : first;
             j < late_count && late[j].range.start < early[i].range.end && status == CE_OK; j++)
            status = early->list == OUTPUTS ? check_pair(task, early[i], late[j])
                                            : check_pair(task, late[j], early[i]);
    }
    return status;
}

APART static ce_status check_many_pairs(struct ce_task *task) {
    struct entry *outputs = calloc((size_t)task->counts[OUTPUTS] + task->counts[INPUTS], sizeof *outputs);
    if (!outputs)
        return error_no_memory();
    struct entry *inputs = outputs + task->counts[OUTPUTS];
    for (int list = 0; list < LISTS; list++) {
        struct entry *entries = list == INPUTS ? inputs : outputs;
        for (uint32_t i = 0; i < task->counts[list]; i++)
            entries[i] = entry_of(task, list, i);
        qsort(entries, task->counts[list], sizeof *entries, by_start);
    }
    ce_status status = check_sorted(task, outputs, outputs);
    if (status == CE_OK && task->counts[INPUTS] > 0)
        status = check_sorted(task, outputs, inputs);
    if (status == CE_OK && task->counts[INPUTS] > 0)
        status = check_sorted(task, inputs, outputs);
    free(outputs);
    return status;
}

static ce_status check_overlaps(struct ce_task *task) {
    if (task->counts[OUTPUTS] <= 1 || task->counts[INPUTS] + task->counts[OUTPUTS] <= FEW_ENTRIES)
        return check_each_pair(task);
    return check_many_pairs(task);
}

static ce_status check_gaps(struct ce_task *task) {
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            if (UNLIKELY(task_buffers(task, list)[i].size == UNSET_ENTRY))
                return mistake("its %ss have a gap: %s %" PRIu32 " was never set", list_name(list),
                               list_name(list), i);
    return CE_OK;
}

static ce_status check_reduction(struct access output, struct entry_mode mode) {
    size_t bytes = reduction_element_bytes(reduction_of(mode));
    size_t alignment = (size_t)reduction_of(mode).combiner->alignment;
    if (mode.overwrite)
        return mistake("output %" PRIu32 " is a reduction, so it cannot promise an overwrite", output.i);
    if (output.range.start % alignment || range_bytes(output.range) % bytes)
        return mistake("the reduction in output %" PRIu32
                       " needs an address and a size that are multiples of %zu and %zu",
                       output.i, alignment, bytes);
    return CE_OK;
}

static ce_status check_output(struct ce_task *task, struct access output) {
    struct task_options *options = &task->details->options;
    struct entry_mode *mode = &task->details->lists[OUTPUTS].modes[output.i];
    bool is_reduction = mode->reduction != CE_NO_REDUCTION;
    struct slicing slicing = access_slicing(task, output);
    enum layout layout = LAYOUT_APART;
    if (geometry_groups(&options->geometry) > 0 && (!is_reduction || options->runs_in_store))
        layout = slicing_layout(&slicing);
    if (layout == LAYOUT_NO_MEMORY)
        return error_no_memory();
    mode->replaces_all = mode->overwrite && geometry_groups(&options->geometry) > 0;
    mode->is_tangled = layout == LAYOUT_TANGLED || layout == LAYOUT_OVERLAP;
    options->reduces |= is_reduction;
    if (is_reduction)
        return check_reduction(output, *mode);
    if (options->runs_in_store && !range_is_empty(output.range) &&
        !(mode->is_remote && cpu_version_of(task->definition)->needs_store))
        options->shared_axes |= mode->is_tangled ? ALL_AXES : slicing_shared_axes(&slicing);
    return layout == LAYOUT_OVERLAP ? mistake("the slices of output %" PRIu32 " partly overlap", output.i)
                                    : CE_OK;
}

static ce_status check_slices(struct ce_task *task, struct access access) {
    struct slicing slicing = access_slicing(task, access);
    if (cpu_version_of(task->definition)->runs_once)
        return mistake("its CPU version runs once for all indices, so %s %" PRIu32 " cannot have slices",
                       list_name(access.list), access.i);
    if (!slicing_has_whole_planes(&slicing))
        return mistake("the slices of %s %" PRIu32 " need a buffer of whole planes, and planes of whole rows",
                       list_name(access.list), access.i);
    if (slice_is_in_tile(&slicing.slice) && !slicing_is_inside(&slicing))
        return mistake("the slices of %s %" PRIu32 " start outside its tile or box, or cross a gap in it",
                       list_name(access.list), access.i);
    if (!slicing_is_inside(&slicing))
        return mistake("a slice of %s %" PRIu32 " starts outside its buffer of %zu bytes",
                       list_name(access.list), access.i, range_bytes(access.range));
    return CE_OK;
}

static ce_status check_annotated_entry(struct ce_task *task, struct access access) {
    const ce_slice *slice = task_slice_at(task, access.list, access.i);
    bool has_slice = slice->bytes && geometry_groups(task_geometry(task)) > 0;
    task->details->options.is_sliced |= has_slice;
    if (access.mode.reduction && slice_is_long(slice))
        return mistake("output %" PRIu32 " is a reduction, so it cannot be a tile or a box, or have planes",
                       access.i);
    if (slice_is_in_tile(slice) && access_is_copied(task, access))
        return mistake("ce_flip cannot copy %s %" PRIu32 ", which is a tile or a box", list_name(access.list),
                       access.i);
    ce_status status = has_slice && !slice_is_whole(access.entry, slice) ? check_slices(task, access) : CE_OK;
    return status == CE_OK && access.list == OUTPUTS ? check_output(task, access) : status;
}

HOT APART static ce_status check_annotations(struct stock *stock, struct ce_task *task) {
    if (!task_annotate(stock, task, INPUTS) || !task_annotate(stock, task, OUTPUTS))
        return error_no_memory();
    ce_status status = CE_OK;
    FOR_EACH_ACCESS (access, task, WHOLE_TASK)
        status = status == CE_OK ? check_annotated_entry(task, access) : status;
    task->details->options.is_sliced &= status == CE_OK; /* or else nobody may rely on the slices */
    return status;
}

APART static ce_status check_flips(struct ce_task *task) {
    if (task_flip_count(task) == 0)
        return mistake("ce_flip needs an input and an output");
    for (uint32_t i = 0; i < task_flip_count(task); i++) {
        struct slicing from = access_slicing(task, task_access(task, INPUTS, i, WHOLE_TASK));
        struct slicing to = access_slicing(task, task_access(task, OUTPUTS, i, WHOLE_TASK));
        if (range_bytes(from.range) != range_bytes(to.range))
            return mistake("ce_flip needs equal sizes, but input %" PRIu32
                           " has %zu bytes and its output %zu",
                           i, range_bytes(from.range), range_bytes(to.range));
        if (!slices_are_equal(&from.slice, &to.slice) ||
            task_mode(task, OUTPUTS, i).reduction != CE_NO_REDUCTION)
            return mistake("ce_flip needs equal slices, and no reduction, in input and output %" PRIu32, i);
    }
    return CE_OK;
}

static ce_status check_details(struct stock *stock, struct ce_task *task) {
    struct task_options *options = &task->details->options;
    options->is_repeatable = stock->records->is_repeatable;
    ce_status status =
        options->is_annotated || options->runs_in_store ? check_annotations(stock, task) : CE_OK;
    if (status == CE_OK && options->flips)
        status = check_flips(task);
    if (status == CE_OK && task->job.real_params && !task_extend_params(stock, task, CE_STORED_PARAMS_))
        status = error_no_memory();
    return status;
}

bool validate_plain_task(struct ce_task *task) {
    _Static_assert(INLINE_OUTPUTS == 1, "outputs are not compared with each other");
    const ce_buffer_ *output = task_inline_buffers(task, OUTPUTS), *input = task_inline_buffers(task, INPUTS);
    for (uint32_t left = task->counts[OUTPUTS] ? task->counts[INPUTS] : 0; left > 0; left--, input++) {
        uintptr_t ahead = (uintptr_t)input->base - (uintptr_t)output->base;
        bool overlaps = ahead < (uintptr_t)output->size || -ahead < (uintptr_t)input->size;
        if (overlaps && (ahead || input->size != output->size))
            return false;
    }
    return true;
}

ce_status validate_task(struct stock *stock, struct ce_task *task) {
    ce_status status = check_gaps(task);
    if (status == CE_OK && task->details)
        status = check_details(stock, task);
    if (status == CE_OK)
        status = check_overlaps(task);
    return status;
}
