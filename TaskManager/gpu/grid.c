/* Fits an index space to OpenCL's work-groups. */
#include "gpu/launch.h"

#include "os/memory.h"

enum {
    ITEMS_PER_WORK_GROUP = 256,
    LANES_PER_WORK_GROUP = 64,
    /* What every device takes in one launch. */
    MAX_ITEMS_ALONG_X = 1 << 30,
    MAX_WORK_GROUPS_ALONG_Y_OR_Z = 65535,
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

static ce_status enqueue(const struct launch *launch, const struct kernel *kernel, const size_t origin[3],
                         const size_t total[3], const size_t items[3]) {
    const struct device_call *call = launch->call;
    cl_long8 first = {{(cl_long)origin[0], (cl_long)origin[1], (cl_long)origin[2], call->ticket,
                       call->until[0], call->until[1], call->until[2], 0}};
    cl_int error = clSetKernelArg(kernel->handle, ORIGIN_ARGUMENT, sizeof first, &first);
    struct gpu *gpu = launch->gpu;
    cl_event event = NULL;
    if (error == CL_SUCCESS)
        error = clEnqueueNDRangeKernel(gpu->queue, kernel->handle, 3, NULL, total, items, 0, NULL,
                                       gpu_event_if_traced(gpu, &event));
    if (event) {
        gpu_profile_and_release(gpu, event, gpu->launch_note);
        gpu->launch_note.amount = 0;
    }
    return gpu_check(error, "clEnqueueNDRangeKernel");
}

static ce_status enqueue_in_pieces(const struct launch *launch, const struct kernel *kernel,
                                   struct tiling tiling) {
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
        ce_status status = enqueue(launch, kernel, origin, total, tiling.items);
        if (status != CE_OK)
            return status;
        for (axis = 0; axis < 3 && (origin[axis] += step[axis]) >= (size_t)groups[axis]; axis++)
            origin[axis] = (size_t)from[axis];
    }
    return CE_OK;
}

ce_status grid_enqueue(const struct launch *launch, const struct kernel *kernel) {
    struct tiling tiling = {{call_group_items(launch->call), 1, 1}, {1, 1, 1}};
    if (!call_has_groups(launch->call)) {
        size_t room = kernel->most_items;
        if (!launch->lanes)
            tiling = tile_indices(launch, room < ITEMS_PER_WORK_GROUP ? room : ITEMS_PER_WORK_GROUP);
        else if (launch->lanes % LANES_PER_WORK_GROUP == 0 && room >= LANES_PER_WORK_GROUP)
            tiling.items[0] = LANES_PER_WORK_GROUP;
    }
    if (launch->lanes)
        return enqueue(launch, kernel, (size_t[3]){0}, (size_t[3]){launch->lanes, 1, 1}, tiling.items);
    return enqueue_in_pieces(launch, kernel, tiling);
}
