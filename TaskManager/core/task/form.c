#include "core/task/form.h"

#include "core/task/access.h"
#include "core/task/reduce.h"
#include "tuning.h"

#include <string.h>

enum { MAX_STRIDE = 8, MASK_BITS = 32 };

/* NULL if the task has no slices. */
static const ce_slice *slice_of(const struct ce_task *task, int list, uint32_t i) {
    return task->details->options.is_sliced ? &task->details->lists[list].slices[i] : NULL;
}

static int64_t stride_of(const struct ce_task *task, int list, uint32_t i) {
    return slice_of(task, list, i) ? slice_of(task, list, i)->stride_x : 0;
}

static bool is_scalar(struct ce_task *task, int list, uint32_t i) {
    int64_t bytes = task_buffers(task, list)[i].size;
    return i < MASK_BITS && bytes > 0 && bytes <= (int64_t)sizeof(ce_scalar_) &&
           !(slice_of(task, list, i) && slice_of(task, list, i)->bytes);
}

/* False if the list has had another stride. */
static bool agree(ce_form_ *form, int list, int64_t stride) {
    if (stride < 0 || stride > MAX_STRIDE || (form->strides[list] && form->strides[list] != stride))
        return false;
    form->strides[list] = (int)stride;
    return true;
}

static bool fit_outputs(ce_form_ *form, struct ce_task *task, bool may_spread) {
    bool has_whole = false;
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++) {
        int64_t stride = stride_of(task, OUTPUTS, i);
        bool is_reduction = task->details->options.reduces && task_mode(task, OUTPUTS, i).reduction;
        if (is_reduction && may_spread && is_scalar(task, OUTPUTS, i)) {
            stride = task_buffers(task, OUTPUTS)[i].size;
            form->spread[OUTPUTS] |= UINT32_C(1) << i;
            if (stride != sizeof(float) && stride != sizeof(double))
                return false;
        } else if (is_reduction && (!stride || slice_of(task, OUTPUTS, i)->bytes > stride ||
                                    slice_of(task, OUTPUTS, i)->pitch)) {
            return false; /* it carries values from one index to the next */
        }
        has_whole |= !stride;
        if (stride && !agree(form, OUTPUTS, stride))
            return false;
    }
    return !has_whole || !form->strides[OUTPUTS];
}

static bool fit_inputs(ce_form_ *form, struct ce_task *task, bool may_spread) {
    uint32_t count = task->counts[INPUTS];
    for (uint32_t i = 0; i < count; i++)
        if (stride_of(task, INPUTS, i) && !agree(form, INPUTS, stride_of(task, INPUTS, i)))
            return false;
    for (uint32_t i = 0; i < count && form->strides[INPUTS]; i++) {
        if (stride_of(task, INPUTS, i))
            continue;
        /* A loop reads a copy, so the task must not write it. */
        if (!is_scalar(task, INPUTS, i) || i < task_flip_count(task) ||
            task_declares(task, OUTPUTS, task_range(task, INPUTS, i)))
            return false;
        form->scalars |= UINT32_C(1) << i;
        if (may_spread && task_buffers(task, INPUTS)[i].size <= form->strides[INPUTS])
            form->spread[INPUTS] |= UINT32_C(1) << i;
        else
            form->has_stragglers = true;
    }
    return true;
}

/* A power of two. It depends on the task alone, so that a repeatable sum does too. */
static int strip_for(const ce_form_ *form, int64_t row) {
    int stride = form->strides[form->strides[OUTPUTS] > form->strides[INPUTS]], strip = CLAIM_ALIGNMENT;
    while (2 * strip * stride <= MAX_SPREAD_BYTES && 2 * strip <= row / STRIPS_PER_ROW)
        strip *= 2;
    return strip;
}

/* A scalar loop still gains if no output moves, as in a histogram. */
static ce_form_ scalar_form(const struct ce_task *task) {
    ce_form_ form = ce_no_form_();
    uint32_t still = 0;
    while (still < task->counts[OUTPUTS] && stride_of(task, OUTPUTS, still) == 0)
        still++;
    form.strides[OUTPUTS] = still == task->counts[OUTPUTS] ? 0 : CE_MIXED_STRIDES_;
    return form;
}

APART static ce_form_ form_of_entries(struct ce_task *task, bool may_spread) {
    ce_form_ form = {0};
    int64_t row = task->details->options.geometry.groups[0];
    may_spread &= row >= MIN_SPREAD_ROW;
    if (!fit_outputs(&form, task, may_spread) || !fit_inputs(&form, task, may_spread))
        return scalar_form(task);
    for (int list = 0; list < LISTS; list++)
        if (task->counts[list] == 0)
            form.strides[list] = form.strides[!list];
    if (!form.strides[OUTPUTS] && form.strides[INPUTS])
        return scalar_form(task);
    if (form.spread[INPUTS] | form.spread[OUTPUTS])
        form.strip = strip_for(&form, row);
    return form;
}

void form_find(ce_form_ *form, struct ce_task *task, bool may_spread) {
    const struct task_options *options = &task->details->options;
    if (UNLIKELY(options->is_grouped || options->local_bytes)) {
        *form = ce_no_form_();
        form->is_unusual = true;
    } else if (options->is_sliced || options->reduces) {
        *form = form_of_entries(task, may_spread);
    } else {
        *form = (ce_form_){0};
    }
}

/* ---- Spreading ---- */

/* `stride` divides eight, or else no loop goes past the first element. */
static void repeat(char *array, const ce_form_ *form, int list, const void *element, size_t bytes) {
    size_t stride = (size_t)form->strides[list];
    char pattern[4 * MAX_STRIDE] = {0};
    for (size_t at = 0; at + stride <= MAX_STRIDE; at += stride)
        memcpy(pattern + at, element, bytes);
    for (size_t at = MAX_STRIDE; at < sizeof pattern; at += MAX_STRIDE)
        memcpy(pattern + at, pattern, MAX_STRIDE);
    for (char *end = array + stride * (size_t)form->strip; array < end; array += sizeof pattern)
        memcpy(array, pattern, sizeof pattern);
}

static void clear(char *array, const ce_form_ *form, struct reduction reduction) {
    uint64_t element = 0;
    reduction_fill(reduction, (ce_buffer_){(char *)&element, form->strides[OUTPUTS]});
    repeat(array, form, OUTPUTS, &element, (size_t)form->strides[OUTPUTS]);
}

void form_spread(const ce_form_ *form, struct ce_task *task, ce_buffer_ *entries, char *room) {
    for (int list = 0; list < LISTS; list++) {
        for (uint32_t i = 0; i < task->counts[list]; i++, entries++) {
            if (!form_spreads(form, list, i))
                continue;
            if (list == INPUTS)
                repeat(room, form, INPUTS, entries->base, (size_t)entries->size);
            else
                clear(room, form, reduction_of(task_mode(task, OUTPUTS, i)));
            entries->base = room;
            room += (size_t)form->strides[list] * (size_t)form->strip;
        }
    }
}

void form_collect(const ce_form_ *form, struct ce_task *task, const ce_buffer_ *outputs,
                  const ce_buffer_ *targets, bool goes_on) {
    for (uint32_t left = form->spread[OUTPUTS]; left; left &= left - 1) {
        uint32_t i = (uint32_t)__builtin_ctz(left);
        struct reduction reduction = reduction_of(task_mode(task, OUTPUTS, i));
        char *array = outputs[i].base;
        for (int64_t half = form->strip / 2 * targets[i].size; half >= targets[i].size; half /= 2)
            reduction_merge(reduction, (ce_buffer_){array, half}, array + half);
        reduction_merge(reduction, targets[i], array);
        if (goes_on)
            clear(array, form, reduction);
    }
}
