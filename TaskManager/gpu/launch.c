/* Sets a kernel's arguments, and fits its index space to OpenCL's work-groups. */
#include "core/task/identity.h"
#include "gpu/buffer.h"
#include "gpu/program.h"
#include "os/memory.h"

enum {
    ITEMS_PER_WORK_GROUP = 256,
    COPIES_PER_WORK_GROUP = 64,
    /* What every device takes in one launch. */
    MAX_ITEMS_ALONG_X = 1 << 30,
    MAX_WORK_GROUPS_ALONG_Y_OR_Z = 65535,
    /* PoCL compiles a kernel apart for grids with fewer items than this along each axis. */
    SMALL_GRID_ITEMS = 65535,
    /* On a CPU, the private memory of a work-group is on one thread's stack. */
    CPU_PRIVATE_BYTES = 1 << 20,
};

/* Work-items in a work-group, and Ceria's groups in it. */
struct tiling {
    size_t items[3], groups[3];
};

/* Free indices fill a work-group along x first. Some drivers compile again for each shape, so a length is
 * a power of 16. */
static struct tiling tile_indices(const struct launch *launch, size_t room) {
    struct tiling tiling;
    for (int axis = 0; axis < 3; axis++) {
        size_t length = 1;
        while (length < (size_t)launch->call->geometry.groups[axis] && length * 16 <= room &&
               length * 16 <= gpu_of(launch->device)->max_items_by_axis[axis])
            length *= 16;
        tiling.items[axis] = tiling.groups[axis] = length;
        room /= length;
    }
    return tiling;
}

/* Sorts launches into the kinds for which PoCL compiles apart, and gives each kind a bit. Along an axis, a
 * kernel's work-groups have one item, ITEMS_PER_WORK_GROUP or more, or one length in between. */
static uint64_t shape_of(const size_t total[3], const size_t items[3]) {
    int shape = 0, is_large = 0;
    for (int axis = 0; axis < 3; axis++) {
        shape = 3 * shape + (items[axis] > 1) + (items[axis] >= ITEMS_PER_WORK_GROUP);
        is_large |= total[axis] >= SMALL_GRID_ITEMS;
    }
    return UINT64_C(1) << (2 * shape + is_large);
}

static ce_status refuse_group(const struct launch *launch, const struct kernel *kernel) {
    return launch_refuse(
        launch, error_set(CE_ERR_BACKEND, "its groups have %zu items, and %s can run this body with %zu",
                          call_group_items(launch->call), launch->device->name, kernel->most_items));
}

static ce_status check_launch(const struct launch *launch, const struct kernel *kernel, cl_int error) {
    ce_status status = gpu_check(error, "clEnqueueNDRangeKernel");
    if (error != CL_OUT_OF_RESOURCES && error != CL_INVALID_WORK_GROUP_SIZE)
        return status;
    return call_group_items(launch->call) > kernel->most_items ? refuse_group(launch, kernel)
                                                               : launch_refuse(launch, status);
}

/* Each buffer among the arguments costs the driver time, so this one is left out if nothing in the queue can
 * fail. */
static bool needs_outcome(const struct gpu *gpu, const struct kernel *kernel) {
    return kernel->may_fail || gpu->has_unread_outcome || gpu->outcomes_on_the_way > 0;
}

static ce_status enqueue(const struct launch *launch, struct kernel *kernel, const size_t origin[3],
                         const int64_t until[3], const size_t total[3], const size_t items[3]) {
    const struct task_call *call = launch->call;
    struct gpu *gpu = gpu_of(launch->device);
    uint64_t shape = shape_of(total, items);
    ce_status status = kernel->shapes & shape ? CE_OK : gpu_enter_compiler(gpu);
    if (status != CE_OK)
        return launch_refuse(launch, status);
    /* Without an outcome the ticket has no use, and leaving it out lets the argument stay the same. */
    int ticket = needs_outcome(gpu, kernel) ? call->ticket : 0;
    cl_long8 range = {{(cl_long)origin[0], (cl_long)origin[1], (cl_long)origin[2], ticket, until[0], until[1],
                       until[2], 0}};
    cl_int error = kernel_set_argument(gpu, kernel, RANGE_ARGUMENT, sizeof range, &range);
    cl_event event = NULL;
    if (error == CL_SUCCESS)
        error = clEnqueueNDRangeKernel(gpu->queue, kernel->handle, 3, NULL, total, items, 0, NULL,
                                       gpu_event_if_traced(gpu, &event));
    if (event) {
        gpu->launch_note.may_compile = !(kernel->shapes & shape);
        gpu_profile_and_release(gpu, event, gpu->launch_note);
        gpu->launch_note.amount = 0;
    }
    if (error != CL_SUCCESS)
        return check_launch(launch, kernel, error);
    kernel->shapes |= shape;
    call->attempt->has_begun = true;
    return CE_OK;
}

static ce_status enqueue_in_steps(const struct launch *launch, struct kernel *kernel, struct tiling tiling) {
    const int64_t *from = launch->call->from, *groups = launch->call->until;
    size_t step[3] = {MAX_ITEMS_ALONG_X / tiling.items[0] * tiling.groups[0],
                      MAX_WORK_GROUPS_ALONG_Y_OR_Z * tiling.groups[1],
                      MAX_WORK_GROUPS_ALONG_Y_OR_Z * tiling.groups[2]};
    size_t origin[3] = {(size_t)from[0], (size_t)from[1], (size_t)from[2]};
    for (int axis = 0; axis < 3;) {
        size_t total[3];
        for (axis = 0; axis < 3; axis++) {
            size_t length = (size_t)ce_least_(groups[axis] - (int64_t)origin[axis], (int64_t)step[axis]);
            total[axis] = round_up(length, tiling.groups[axis]) / tiling.groups[axis] * tiling.items[axis];
        }
        ce_status status = enqueue(launch, kernel, origin, groups, total, tiling.items);
        if (status != CE_OK)
            return status;
        for (axis = 0; axis < 3 && (origin[axis] += step[axis]) >= (size_t)groups[axis]; axis++)
            origin[axis] = (size_t)from[axis];
    }
    return CE_OK;
}

/* The most free indices that a work-group should have. */
static size_t room_for_indices(const struct gpu *gpu, const struct kernel *kernel) {
    size_t room = kernel->most_items < ITEMS_PER_WORK_GROUP ? kernel->most_items : ITEMS_PER_WORK_GROUP;
    while (gpu->device.is_cpu && room > 1 && room * kernel->private_bytes > CPU_PRIVATE_BYTES)
        room /= 2;
    return room;
}

static ce_status check_group(const struct launch *launch, const struct kernel *kernel) {
    const struct gpu *gpu = gpu_of(launch->device);
    size_t items = call_group_items(launch->call), bytes = items * kernel->private_bytes;
    if (items > kernel->most_items && !gpu->understates_groups)
        return refuse_group(launch, kernel);
    if (bytes > gpu->max_private_bytes)
        return launch_refuse(launch,
                             error_set(CE_ERR_MEMORY,
                                       "the variables of a group take %zu bytes, and %s has room for %zu",
                                       bytes, gpu->name, gpu->max_private_bytes));
    return CE_OK;
}

/* A CPU's threads take whole work-groups, so there each item is one. */
static size_t count_sweepers_in_work_group(const struct launch *launch, size_t room) {
    if (launch->tallies)
        return (size_t)1 << (63 - __builtin_clzll(room < TALLYING_ITEMS ? room : TALLYING_ITEMS));
    bool are_whole = launch->sweepers % COPIES_PER_WORK_GROUP == 0 && room >= COPIES_PER_WORK_GROUP;
    return are_whole && !launch->launcher->runs_items_in_turn ? COPIES_PER_WORK_GROUP : 1;
}

static ce_status enqueue_grid(const struct launch *launch, struct kernel *kernel) {
    ce_status status = check_group(launch, kernel);
    if (status != CE_OK)
        return status;
    struct tiling tiling = {{call_group_items(launch->call), 1, 1}, {1, 1, 1}};
    if (!call_has_groups(launch->call)) {
        size_t room = room_for_indices(gpu_of(launch->device), kernel);
        if (!launch->sweepers)
            tiling = tile_indices(launch, room);
        else
            tiling.items[0] = count_sweepers_in_work_group(launch, room);
    }
    if (launch->sweepers)
        return enqueue(launch, kernel, (size_t[3]){launch->first_group},
                       (int64_t[3]){(int64_t)launch->end_group}, (size_t[3]){launch->sweepers, 1, 1},
                       tiling.items);
    return enqueue_in_steps(launch, kernel, tiling);
}

/* How large the sink must be. A body is assumed to reach no further into a missing entry than the size of its
 * largest real one, or than one element for each index. */
static size_t stray_reach(const struct launch *launch) {
    enum { MOST_ELEMENT_BYTES = 16 };
    size_t indices = call_groups(launch->call) * call_group_items(launch->call);
    size_t bytes = (size_t)ce_least_((int64_t)indices, INT64_MAX / MOST_ELEMENT_BYTES) * MOST_ELEMENT_BYTES;
    for (int i = 0; i < launch->entry_count; i++)
        bytes = launch->call->entries[i].size > bytes ? launch->call->entries[i].size : bytes;
    return bytes + 2 * CE_SINK_MARGIN_;
}

/* `words` is the argument that stands for them, and has `bytes`. */
static ce_status enqueue_kernel(const struct launch *launch, const struct arguments *arguments,
                                struct kernel *kernel, const void *words, size_t bytes) {
    cl_uint next = FURTHER_ARGUMENTS;
    struct gpu *gpu = gpu_of(launch->device);
    cl_mem sink = NULL, outcome = needs_outcome(gpu, kernel) ? gpu->outcome : NULL;
    ce_status status =
        kernel->guards == CE_NO_GUARDS_ ? CE_OK : buffer_find_sink(gpu, stray_reach(launch), &sink);
    if (status != CE_OK)
        return status;
    cl_int error = kernel_set_argument(gpu, kernel, OUTCOME_ARGUMENT, sizeof(cl_mem), &outcome);
    if (error == CL_SUCCESS)
        error = kernel_set_argument(gpu, kernel, WORDS_ARGUMENT, bytes, words);
    size_t local_bytes = launch->call->local_bytes ? launch->call->local_bytes : gpu->device.max_local_bytes;
    if (launch->tallies && kernel->guards != CE_GUARD_LOCAL_)
        local_bytes = launch->tally_bytes;
    if (error == CL_SUCCESS && kernel_takes_local(kernel))
        error = kernel_set_argument(gpu, kernel, next++, local_bytes, NULL);
    for (int i = 0; i < arguments->storage_count && error == CL_SUCCESS; i++) {
        struct location at = arguments->storages[i].at;
        buffer_use(gpu, at, kernel->variant.is_packed || i >= launch->call->counts[INPUTS]);
        error = kernel_set_argument(gpu, kernel, next++, sizeof(cl_mem), &(cl_mem){buffer_handle(at)});
    }
    if (error == CL_SUCCESS && sink)
        error = kernel_set_argument(gpu, kernel, next, sizeof(cl_mem), &sink);
    status = error == CL_SUCCESS ? enqueue_grid(launch, kernel) : gpu_check(error, "clSetKernelArg");
    gpu->has_unread_outcome |= kernel->may_fail;
    return status;
}

static ce_status enqueue_launch(const struct launch *launch, const struct arguments *arguments) {
    struct gpu *gpu = gpu_of(launch->device);
    struct kernel *kernel = NULL;
    ce_status status = program_find(gpu, launch->call->definition, &arguments->variant, &kernel);
    if (status != CE_OK)
        return launch_refuse(launch, status);
    if (!kernel->variant.is_packed)
        return enqueue_kernel(launch, arguments, kernel, arguments->words, arguments->word_bytes);
    cl_int error = CL_SUCCESS;
    cl_mem table = clCreateBuffer(gpu->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                  arguments->word_bytes, arguments->words, &error);
    if (error != CL_SUCCESS)
        return gpu_check(error, "clCreateBuffer");
    status = enqueue_kernel(launch, arguments, kernel, &table, sizeof(cl_mem));
    buffer_release_handle(gpu, table);
    return status;
}

static ce_status run(struct device *device, const struct task_call *call) {
    struct gpu *gpu = gpu_of(device);
    uint64_t groups = 1;
    for (int axis = 0; axis < 3; axis++)
        groups *= (uint64_t)(call->until[axis] - call->from[axis]);
    const char *name = gpu_is_traced(gpu) ? identity_name(call->definition) : NULL;
    gpu->launch_note = (struct command_note){KERNEL_LANE, EVENT_TASK, name, groups, .subject = trace_subject};
    ce_status status = gpu_check_trust(gpu);
    if (status == CE_OK)
        status = gpu_check(gpu_ready_queue(gpu), "an earlier command");
    return status == CE_OK ? launch_enqueue(&gpu->launcher, device, call) : status;
}

void gpu_offer_launches(struct device *device) {
    device->run = run;
    gpu_of(device)->launcher.enqueue = enqueue_launch;
}
