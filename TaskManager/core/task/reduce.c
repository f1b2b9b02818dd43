#include "core/task/reduce.h"

#include "tuning.h"

#include <string.h>

union element {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
};

static const struct {
    size_t bytes;
    union element lowest, highest;
} types[] = {
    [CE_INT32] = {4, {.i32 = INT32_MIN}, {.i32 = INT32_MAX}},
    [CE_UINT32] = {4, {.u32 = 0}, {.u32 = UINT32_MAX}},
    [CE_INT64] = {8, {.i64 = INT64_MIN}, {.i64 = INT64_MAX}},
    [CE_UINT64] = {8, {.u64 = 0}, {.u64 = UINT64_MAX}},
    [CE_FLOAT] = {4, {.f32 = -INFINITY}, {.f32 = INFINITY}},
    [CE_DOUBLE] = {8, {.f64 = -(double)INFINITY}, {.f64 = (double)INFINITY}},
};

size_t reduction_element_bytes(struct entry_mode mode) {
    return types[mode.type].bytes;
}

void reduction_identity(struct entry_mode mode, void *element) {
    union element identity = {.u64 = 0};
    if (mode.reduction != CE_SUM)
        identity = mode.reduction == CE_MIN ? types[mode.type].highest : types[mode.type].lowest;
    memcpy(element, &identity, reduction_element_bytes(mode));
}

size_t reduction_copy_bytes(struct ce_task *task, uint32_t output) {
    bool is_reduction = task_mode(task, OUTPUTS, output).reduction != CE_NO_REDUCTION;
    return is_reduction ? round_up(range_bytes(task_range(task, OUTPUTS, output)), MEMORY_ALIGNMENT) : 0;
}

size_t reduction_all_copy_bytes(struct ce_task *task) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++)
        bytes += reduction_copy_bytes(task, i);
    return bytes;
}

int64_t reduction_block_units(struct ce_task *task) {
    int64_t sums = 0, input_floats = 0, units = task_units(task);
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++)
        if (reduction_sums_floats(task_mode(task, OUTPUTS, i)))
            sums += task_buffers(task, OUTPUTS)[i].size / (int64_t)sizeof(float);
    if (sums == 0)
        return INT64_MAX;
    for (uint32_t i = 0; i < task->counts[INPUTS]; i++)
        input_floats += task_buffers(task, INPUTS)[i].size / (int64_t)sizeof(float);
    /* A unit is taken to add a term for each of its items, or for each float in its share of the inputs. */
    const int64_t *items = task->details->options.geometry.items;
    int64_t unit_terms = task_groups_in(task, 1) * items[0] * items[1] * items[2];
    unit_terms = input_floats / units > unit_terms ? input_floats / units : unit_terms;
    ASSERT(unit_terms > 0);
    int64_t terms = ce_least_(MIN_BLOCK_TERMS + BLOCK_TERMS_PER_SUM * sums, MAX_BLOCK_TERMS);
    int64_t block = (terms + unit_terms - 1) / unit_terms;
    return block < units ? block : INT64_MAX;
}

void reduction_end_block(ce_buffer_ copy, double *totals) {
    float *sums = (float *)(void *)copy.base;
    for (size_t i = 0; i < (size_t)copy.size / sizeof *sums; i++) {
        totals[i] += sums[i];
        sums[i] = 0;
    }
}

void reduction_end_blocks(ce_buffer_ copy, const double *totals) {
    float *sums = (float *)(void *)copy.base;
    for (size_t i = 0; i < (size_t)copy.size / sizeof *sums; i++)
        sums[i] = (float)(totals[i] + sums[i]);
}

void reduction_start_copy(struct entry_mode mode, ce_buffer_ copy) {
    if (copy.size == 0)
        return;
    reduction_identity(mode, copy.base);
    for (int64_t filled = (int64_t)reduction_element_bytes(mode); filled < copy.size; filled *= 2)
        memcpy(copy.base + filled, copy.base, (size_t)ce_least_(filled, copy.size - filled));
}

void reduction_merge_copy(int simd_level, struct entry_mode mode, ce_buffer_ output, ce_buffer_ copy) {
    if (copy.size == 0)
        return;
    int64_t params[COMBINE_PARAMS] = {
        [COMBINE_REDUCTION] = mode.reduction, [COMBINE_TYPE] = mode.type, [COMBINE_INPUT_COPIES] = 1};
    ce_geometry_ geometry = single_index;
    geometry.groups[0] = copy.size / (int64_t)reduction_element_bytes(mode);
    ce_call_ call = {.param_count = COMBINE_PARAMS, .geometry = &geometry, .end = geometry.groups[0]};
    CE_TASK(combine)->loops[simd_level](&call, &copy, &output, params, (const uint32_t[]){1, 1});
}
