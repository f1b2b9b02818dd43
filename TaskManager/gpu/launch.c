#include "gpu/launch.h"

#include "core/task/identity.h"

#include <stdlib.h>
#include <string.h>

/* With more entries, the time to compile for each new count outweighs the copies of packing. */
enum { MAX_FLAT_ENTRIES = 32, FIXED_ARGUMENT_BYTES = 104 };

_Static_assert(sizeof(ce_slice) == CE_SLICE_WORDS_ * sizeof(int64_t), "a slice is copied as words");

static size_t word_bytes(const struct launch *launch, bool is_sliced) {
    return sizeof(int64_t) *
           CE_WORD_OF_ENTRY_((size_t)launch->call->param_count, is_sliced, (size_t)launch->entry_count);
}

static struct variant variant_of(const struct launch *launch) {
    const struct task_call *call = launch->call;
    struct variant variant = {.serial = identity_serial(call->definition),
                              .axes = 1,
                              .is_grouped = call_has_groups(call),
                              .has_lanes = launch->lanes > 0,
                              .has_local = call->local_bytes > 0};
    for (int axis = 0; axis < 3; axis++) {
        variant.items[axis] = (int)call->geometry.items[axis];
        variant.axes = call->geometry.groups[axis] > 1 ? axis + 1 : variant.axes;
    }
    variant.stride = launch->entry_count > 0 && call->entries[0].slice.stride_x ? sizeof(float) : 0;
    for (int i = 0; i < launch->entry_count; i++) {
        variant.is_sliced |= call->entries[i].slice.bytes != 0;
        variant.stride = call->entries[i].slice.stride_x == variant.stride ? variant.stride : -1;
    }
    size_t argument_bytes = FIXED_ARGUMENT_BYTES + word_bytes(launch, variant.is_sliced) +
                            (size_t)launch->entry_count * sizeof(cl_mem);
    variant.is_packed =
        launch->entry_count > MAX_FLAT_ENTRIES || argument_bytes > launch->gpu->max_argument_bytes;
    if (!variant.is_packed) {
        memcpy(variant.counts, call->counts, sizeof variant.counts);
        variant.params = call->param_count;
    }
    return variant;
}

static void write_param(int64_t *words, const struct task_call *call, int i) {
    double real = call->reals ? call->reals[i] : (double)call->params[i];
    float single = (float)real;
    uint32_t bits = 0;
    memcpy(&bits, &single, sizeof bits);
    words[CE_PARAM_INTEGER_] = call->params[i];
    memcpy(&words[CE_PARAM_DOUBLE_], &real, sizeof real);
    words[CE_PARAM_FLOAT_] = bits;
}

/* For free(), or NULL if memory runs out. */
static int64_t *words_of(const struct launch *launch, const struct binding *bindings, bool is_sliced) {
    const struct task_call *call = launch->call;
    int64_t *words = malloc(word_bytes(launch, is_sliced));
    if (!words)
        return NULL;
    memcpy(words + CE_WORD_GROUPS_, call->geometry.groups, sizeof call->geometry.groups);
    words[CE_WORD_WORKER_] = call->worker;
    words[CE_WORD_INPUTS_] = call->counts[INPUTS];
    words[CE_WORD_OUTPUTS_] = call->counts[OUTPUTS];
    words[CE_WORD_PARAMS_] = call->param_count;
    for (int i = 0; i < call->param_count; i++)
        write_param(&words[CE_WORD_OF_PARAM_(i)], call, i);
    for (int i = 0; i < launch->entry_count; i++) {
        int64_t *entry = &words[CE_WORD_OF_ENTRY_(call->param_count, is_sliced, i)];
        entry[CE_ENTRY_OFFSET_] = (int64_t)bindings[i].at.offset;
        entry[CE_ENTRY_SIZE_] = (int64_t)call->entries[i].size;
        entry[CE_ENTRY_LANE_BYTES_] = (int64_t)bindings[i].lane_bytes;
        if (is_sliced)
            memcpy(entry + CE_ENTRY_SLICE_, &call->entries[i].slice, sizeof(ce_slice));
    }
    return words;
}

/* A body is taken to go no further from a stray pointer than through another entry, or by its index. */
static size_t stray_reach(const struct launch *launch) {
    enum { MOST_ELEMENT_BYTES = 16 };
    size_t indices = call_groups(launch->call) * call_group_items(launch->call);
    size_t bytes = (size_t)ce_least_((int64_t)indices, INT64_MAX / MOST_ELEMENT_BYTES) * MOST_ELEMENT_BYTES;
    for (int i = 0; i < launch->entry_count; i++)
        bytes = launch->call->entries[i].size > bytes ? launch->call->entries[i].size : bytes;
    return bytes + 2 * CE_SINK_MARGIN_;
}

/* `words` is the argument that stands for them; each of `storages` is a binding's. */
static ce_status enqueue_kernel(const struct launch *launch, struct kernel *kernel, const void *words,
                                size_t bytes, const struct binding *storages, int storage_count) {
    cl_uint next = FURTHER_ARGUMENTS;
    struct gpu *gpu = launch->gpu;
    cl_mem sink = NULL;
    ce_status status =
        kernel->guards == CE_NO_GUARDS_ ? CE_OK : buffer_find_sink(gpu, stray_reach(launch), &sink);
    if (status != CE_OK)
        return status;
    /* Each buffer among the arguments costs the driver time. */
    bool needs_outcome = kernel->may_fail || gpu->has_unread_outcome || gpu->outcomes_on_the_way > 0;
    cl_int error = clSetKernelArg(kernel->handle, OUTCOME_ARGUMENT, sizeof(cl_mem),
                                  needs_outcome ? &gpu->outcome : NULL);
    if (error == CL_SUCCESS)
        error = clSetKernelArg(kernel->handle, WORDS_ARGUMENT, bytes, words);
    size_t local_bytes = launch->call->local_bytes ? launch->call->local_bytes : gpu->device.max_local_bytes;
    if (error == CL_SUCCESS && kernel_takes_local(kernel))
        error = clSetKernelArg(kernel->handle, next++, local_bytes, NULL);
    for (int i = 0; i < storage_count && error == CL_SUCCESS; i++) {
        buffer_use(gpu, storages[i].at, kernel->variant.is_packed || i >= launch->call->counts[INPUTS]);
        error =
            clSetKernelArg(kernel->handle, next++, sizeof(cl_mem), &(cl_mem){buffer_handle(storages[i].at)});
    }
    if (error == CL_SUCCESS && sink)
        error = clSetKernelArg(kernel->handle, next, sizeof(cl_mem), &sink);
    return error == CL_SUCCESS ? grid_enqueue(launch, kernel) : gpu_check(error, "clSetKernelArg");
}

static ce_status enqueue_flat(const struct launch *launch, struct kernel *kernel, bool is_sliced) {
    int64_t *words = words_of(launch, launch->bindings, is_sliced);
    if (!words)
        return error_no_memory();
    ce_status status = enqueue_kernel(launch, kernel, words, word_bytes(launch, is_sliced), launch->bindings,
                                      launch->entry_count);
    free(words);
    return status;
}

static ce_status enqueue_with_table(const struct launch *launch, struct kernel *kernel, bool is_sliced,
                                    const struct binding *packed, void *storage) {
    int64_t *words = words_of(launch, packed, is_sliced);
    if (!words)
        return error_no_memory();
    cl_int error = CL_SUCCESS;
    cl_mem table = clCreateBuffer(launch->gpu->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                  word_bytes(launch, is_sliced), words, &error);
    free(words);
    if (error != CL_SUCCESS)
        return gpu_check(error, "clCreateBuffer");
    ce_status status =
        enqueue_kernel(launch, kernel, &table, sizeof(cl_mem), &(struct binding){.at.storage = storage}, 1);
    clReleaseMemObject(table);
    return status;
}

static ce_status enqueue_packed(const struct launch *launch, struct kernel *kernel, bool is_sliced) {
    struct binding *packed = calloc((size_t)launch->entry_count + 1, sizeof *packed);
    void *storage = NULL;
    ce_status status = packed ? pack_open(launch, packed, &storage) : error_no_memory();
    if (status == CE_OK)
        status = enqueue_with_table(launch, kernel, is_sliced, packed, storage);
    if (status == CE_OK)
        status = pack_close(launch, packed);
    if (storage)
        buffer_give_temporary(launch->gpu, storage);
    free(packed);
    return status;
}

ce_status launch_take_temporary(const struct launch *launch, size_t bytes, const char *purpose,
                                void **storage) {
    const struct device *device = &launch->gpu->device;
    if (bytes > device->max_storage_bytes)
        return launch_refuse(launch,
                             error_set(CE_ERR_MEMORY, "%s takes %zu bytes, and %s allows %zu in one buffer",
                                       purpose, bytes, device->name, device->max_storage_bytes));
    ce_status status = buffer_take_temporary(launch->gpu, bytes, false, storage);
    if (status != CE_OK)
        error_format("%s takes %zu bytes, and %s", purpose, bytes, ce_error(NULL));
    return bytes > device->memory_bytes ? launch_refuse(launch, status) : status;
}

ce_status launch_enqueue_bound(const struct launch *launch) {
    struct variant variant = variant_of(launch);
    struct kernel *kernel = NULL;
    ce_status status = program_find(launch->gpu, launch->call->definition, &variant, &kernel);
    if (status != CE_OK)
        return launch_refuse(launch, status);
    status = (variant.is_packed ? enqueue_packed : enqueue_flat)(launch, kernel, variant.is_sliced);
    launch->gpu->has_unread_outcome |= kernel->may_fail;
    return status;
}

ce_status launch_enqueue(struct gpu *gpu, const struct task_call *call) {
    struct launch launch = {
        .gpu = gpu, .call = call, .entry_count = call->counts[INPUTS] + call->counts[OUTPUTS]};
    launch.bindings = calloc((size_t)launch.entry_count + 1, sizeof *launch.bindings);
    if (!launch.bindings)
        return error_no_memory();
    for (int i = 0; i < launch.entry_count; i++)
        launch.bindings[i] = (struct binding){.at = call->entries[i].at, .bytes = call->entries[i].size};
    ce_status status = lanes_enqueue(&launch);
    free(launch.bindings);
    return status;
}

ce_status gpu_run(struct device *device, const struct task_call *call) {
    struct gpu *gpu = gpu_of(device);
    uint64_t groups = 1;
    for (int axis = 0; axis < 3; axis++)
        groups *= (uint64_t)(call->until[axis] - call->from[axis]);
    const char *name = gpu_is_traced(gpu) ? identity_name(call->definition) : NULL;
    gpu->launch_note = (struct command_note){KERNEL_LANE, EVENT_TASK, name, groups, trace_subject};
    ce_status status = gpu_check_trust(gpu);
    if (status == CE_OK)
        status = gpu_check(gpu_ready_queue(gpu), "an earlier command");
    return status == CE_OK ? launch_enqueue(gpu, call) : status;
}
