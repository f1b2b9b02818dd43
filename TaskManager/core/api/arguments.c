/* Turns the arguments of <ceria/spawn.h> into calls of the setters. */
#include "core/api/describe.h"
#include "core/task/slicing.h"

#include <ceria/spawn.h>

static bool is_sliced(const ce_argument *argument) {
    return !slices_are_equal(&argument->slice, &(ce_slice){0});
}

/* What is wrong with an argument that no setter would see, or NULL. */
static const char *fault_of(const ce_argument *argument) {
    size_t bytes = 0;
    if (argument->kind < CE_INPUT_ || argument->kind > CE_PARAMETER_)
        return "was not made by CE_IN, CE_OUT, CE_REDUCE or CE_PARAM";
    if (argument->is_gathered && argument->kind != CE_INPUT_)
        return "is gathered, which is for inputs";
    if ((argument->is_overwritten || argument->commutes || argument->combiner) &&
        argument->kind != CE_OUTPUT_)
        return "is overwritten, commutes or is combined, which is for outputs";
    if (argument->kind == CE_PARAMETER_ && (is_sliced(argument) || argument->is_tile))
        return "is a parameter, which has no slices or rows";
    if (__builtin_mul_overflow(argument->count, argument->element_bytes, &bytes) ||
        __builtin_mul_overflow(argument->pitch, argument->element_bytes, &bytes))
        return "has more elements than the address space holds";
    if (argument->reduction != CE_NO_REDUCTION && argument->element_bytes != sizeof(int32_t) &&
        argument->element_bytes != sizeof(int64_t))
        return "is a reduction, so its elements must have 32 or 64 bits";
    return NULL;
}

static ce_type type_of(const ce_argument *argument) {
    bool is_wide = argument->element_bytes == sizeof(int64_t);
    if (argument->is_real)
        return is_wide ? CE_DOUBLE : CE_FLOAT;
    if (argument->is_signed)
        return is_wide ? CE_INT64 : CE_INT32;
    return is_wide ? CE_UINT64 : CE_UINT32;
}

/* The task keeps its first mistake, so these three check nothing. */

static void set_input(HTask t, size_t i, const ce_argument *input) {
    size_t bytes = input->count * input->element_bytes;
    if (input->is_tile)
        ce_set_input_tile(t, i, input->address, bytes, input->rows, input->pitch * input->element_bytes);
    else
        ce_set_input(t, i, input->address, bytes);
    if (is_sliced(input))
        ce_slice_input(t, i, input->slice);
    if (input->is_gathered)
        ce_gather_input(t, i);
}

static void set_output(HTask t, size_t i, const ce_argument *output) {
    void *address = (void *)(uintptr_t)output->address;
    size_t bytes = output->count * output->element_bytes;
    if (output->is_tile)
        ce_set_output_tile(t, i, address, bytes, output->rows, output->pitch * output->element_bytes);
    else
        ce_set_output(t, i, address, bytes);
    if (is_sliced(output))
        ce_slice_output(t, i, output->slice);
    if (output->is_overwritten)
        ce_overwrite(t, i);
    if (output->reduction != CE_NO_REDUCTION)
        ce_reduce(t, i, output->reduction, type_of(output));
    if (output->combiner)
        ce_reduce_with(t, i, output->combiner);
    if (output->commutes)
        ce_commute(t, i);
}

static void set_param(HTask t, size_t i, const ce_argument *param) {
    if (param->is_real)
        ce_set_param_double(t, i, param->real);
    else
        ce_set_param(t, i, param->integer);
}

HTask ce_describe(TaskManager *tm, const ce_definition *definition, const ce_argument *arguments,
                  size_t count) {
    HTask t = ce_create_task(tm, definition);
    size_t inputs = 0, outputs = 0, params = 0;
    for (size_t i = 0; i < count && t.slot; i++) {
        const char *fault = arguments ? fault_of(&arguments[i]) : "is missing: the arguments are null";
        if (fault)
            return refuse(t.slot, "argument %zu %s", i, fault), t;
        if (arguments[i].kind == CE_INPUT_)
            set_input(t, inputs++, &arguments[i]);
        else if (arguments[i].kind == CE_OUTPUT_)
            set_output(t, outputs++, &arguments[i]);
        else
            set_param(t, params++, &arguments[i]);
    }
    return t;
}
