/* Fits an index space to OpenCL's work-groups. */
#include "gpu/launch.h"

#include "os/memory.h"

enum {
    ITEMS_PER_WORK_GROUP = 256,
    LANES_PER_WORK_GROUP = 64,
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
               length * 16 <= launch->gpu->max_items_by_axis[axis])
            length *= 16;
        tiling.items[axis] = tiling.groups[axis] = length;
        room /= length;
    }
    return tiling;
}

/* One bit of 64. The lengths that one kernel has along an axis are 1, 16 or 64, and 256; or always the same.
 */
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
                          call_group_items(launch->call), launch->gpu->name, kernel->most_items));
}

static ce_status check_launch(const struct launch *launch, const struct kernel *kernel, cl_int error) {
    ce_status status = gpu_check(error, "clEnqueueNDRangeKernel");
    if (error != CL_OUT_OF_RESOURCES && error != CL_INVALID_WORK_GROUP_SIZE)
        return status;
    return call_group_items(launch->call) > kernel->most_items ? refuse_group(launch, kernel)
                                                               : launch_refuse(launch, status);
}

static ce_status enqueue(const struct launch *launch, struct kernel *kernel, const size_t origin[3],
                         const int64_t until[3], const size_t total[3], const size_t items[3]) {
    const struct task_call *call = launch->call;
    struct gpu *gpu = launch->gpu;
    uint64_t shape = shape_of(total, items);
    ce_status status = kernel->shapes & shape ? CE_OK : gpu_enter_compiler(gpu);
    if (status != CE_OK)
        return launch_refuse(launch, status);
    cl_long8 first = {{(cl_long)origin[0], (cl_long)origin[1], (cl_long)origin[2], call->ticket, until[0],
                       until[1], until[2], 0}};
    cl_int error = clSetKernelArg(kernel->handle, ORIGIN_ARGUMENT, sizeof first, &first);
    cl_event event = NULL;
    if (error == CL_SUCCESS)
        error = clEnqueueNDRangeKernel(gpu->queue, kernel->handle, 3, NULL, total, items, 0, NULL,
                                       gpu_event_if_traced(gpu, &event));
    if (event) {
        gpu_profile_and_release(gpu, event, gpu->launch_note);
        gpu->launch_note.amount = 0;
    }
    if (error != CL_SUCCESS)
        return check_launch(launch, kernel, error);
    kernel->shapes |= shape;
    call->attempt->has_begun = true;
    return CE_OK;
}

static ce_status enqueue_in_pieces(const struct launch *launch, struct kernel *kernel, struct tiling tiling) {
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
    const struct gpu *gpu = launch->gpu;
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

ce_status grid_enqueue(const struct launch *launch, struct kernel *kernel) {
    ce_status status = check_group(launch, kernel);
    if (status != CE_OK)
        return status;
    struct tiling tiling = {{call_group_items(launch->call), 1, 1}, {1, 1, 1}};
    if (!call_has_groups(launch->call)) {
        size_t room = room_for_indices(launch->gpu, kernel);
        if (!launch->lanes)
            tiling = tile_indices(launch, room);
        else if (launch->lanes % LANES_PER_WORK_GROUP == 0 && room >= LANES_PER_WORK_GROUP)
            tiling.items[0] = LANES_PER_WORK_GROUP;
    }
    if (launch->lanes)
        return enqueue(launch, kernel, (size_t[3]){launch->first_group},
                       (int64_t[3]){(int64_t)launch->end_group}, (size_t[3]){launch->lanes, 1, 1},
                       tiling.items);
    return enqueue_in_pieces(launch, kernel, tiling);
}
