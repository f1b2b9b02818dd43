/* Reductions: each item that is launched, a lane, updates a copy of its own with plain code. */
#include "gpu/launch.h"

#include "core/task/reduce.h"

enum {
    /* Enough items to fill a large GPU, unless their copies would take more than this many bytes. */
    MAX_LANES = 1 << 17,
    MAX_COPY_BYTES = 64 << 20,
    /* One pass leaves this many lanes, and a second merges those. */
    MERGED_LANES = 256,
    /* A float that has grown rounds small terms away, so a lane starts afresh after a block of groups. Larger
     * copies take longer to merge, and get a group for this many of their bytes. */
    MIN_BLOCK_GROUPS = 1 << 12,
    MAX_BLOCK_GROUPS = 1 << 20,
    BYTES_PER_BLOCK_GROUP = 64,
};

static bool is_reduction(const struct call_entry *entry) {
    return entry->mode.reduction != CE_NO_REDUCTION && entry->size > 0;
}

/* What one lane's copies take. */
static size_t lane_bytes(const struct launch *launch) {
    size_t bytes = 0;
    for (int i = 0; i < launch->entry_count; i++)
        bytes += is_reduction(&launch->call->entries[i]) ? launch->call->entries[i].size : 0;
    return bytes;
}

/* A power of two of groups, so that free indices fill whole work-groups. */
static size_t count_lanes(const struct launch *launch) {
    const struct task_call *call = launch->call;
    size_t bytes = lane_bytes(launch), items = call_group_items(call);
    if (bytes == 0 || (call_groups(call) == 1 && items == 1))
        return 0;
    /* Packing would copy them once more. */
    size_t room = (size_t)ce_least_(ce_least_(MAX_COPY_BYTES, (int64_t)buffer_room(launch->gpu) / 2),
                                    (int64_t)launch->gpu->device.max_storage_bytes);
    size_t lanes = items;
    while (lanes / items < call_groups(call) && 2 * lanes <= MAX_LANES && bytes <= room / (2 * lanes))
        lanes *= 2;
    return lanes;
}

/* How many groups all the lanes together run between two merges. */
static size_t block_groups(const struct launch *launch) {
    bool rounds = false;
    for (int i = 0; i < launch->entry_count; i++) {
        struct entry_mode mode = launch->call->entries[i].mode;
        rounds |= mode.reduction == CE_SUM && mode.type == CE_FLOAT;
    }
    if (!rounds)
        return call_groups(launch->call);
    size_t each = (size_t)ce_least_((int64_t)lane_bytes(launch) / BYTES_PER_BLOCK_GROUP, MAX_BLOCK_GROUPS);
    return (each > MIN_BLOCK_GROUPS ? each : MIN_BLOCK_GROUPS) *
           (launch->lanes / call_group_items(launch->call));
}

static ce_status open_copies(const struct launch *launch, const struct call_entry *entry,
                             struct binding *binding) {
    struct binding copies = {.bytes = entry->size * launch->lanes, .lane_bytes = entry->size};
    ce_status status = launch_take_temporary(
        launch, copies.bytes, "a copy of its reduction for each item of a group", &copies.at.storage);
    if (status == CE_OK)
        *binding = copies;
    return status;
}

static ce_status clear_copies(const struct launch *launch, const struct call_entry *entry,
                              const struct binding *copies) {
    uint64_t identity = 0;
    reduction_identity(entry->mode, &identity);
    buffer_use(launch->gpu, copies->at, true);
    return gpu_check(clEnqueueFillBuffer(launch->gpu->queue, buffer_handle(copies->at), &identity,
                                         reduction_element_bytes(entry->mode), 0, copies->bytes, 0, NULL,
                                         NULL),
                     "clEnqueueFillBuffer");
}

static ce_status merge(const struct launch *launch, const struct call_entry *output, struct location to,
                       size_t to_lanes, struct location from, size_t from_lanes) {
    int64_t params[COMBINE_PARAMS] = {[COMBINE_REDUCTION] = output->mode.reduction,
                                      [COMBINE_TYPE] = output->mode.type,
                                      [COMBINE_INPUT_LANES] = (int64_t)from_lanes};
    int64_t elements = (int64_t)(output->size / reduction_element_bytes(output->mode));
    struct call_entry entries[] = {{.at = from, .size = from_lanes * output->size},
                                   {.at = to, .size = to_lanes * output->size}};
    return launch_enqueue(launch->gpu,
                          &(struct task_call){.definition = CE_TASK(combine),
                                              .geometry = {{elements, (int64_t)to_lanes, 1}, {1, 1, 1}},
                                              .counts = {1, 1},
                                              .entries = entries,
                                              .params = params,
                                              .param_count = COMBINE_PARAMS,
                                              .until = {elements, (int64_t)to_lanes, 1},
                                              .ticket = launch->call->ticket,
                                              .attempt = launch->call->attempt});
}

static ce_status merge_copies(const struct launch *launch, const struct call_entry *output,
                              struct location copies) {
    size_t lanes = launch->lanes;
    if (lanes > MERGED_LANES) {
        struct location rest = {copies.storage, MERGED_LANES * output->size};
        ce_status status = merge(launch, output, copies, MERGED_LANES, rest, lanes - MERGED_LANES);
        if (status != CE_OK)
            return status;
        lanes = MERGED_LANES;
    }
    return merge(launch, output, output->at, 1, copies, lanes);
}

static ce_status enqueue_block(const struct launch *launch) {
    const struct call_entry *entries = launch->call->entries;
    ce_status status = CE_OK;
    for (int i = 0; i < launch->entry_count && status == CE_OK; i++)
        if (is_reduction(&entries[i]))
            status = clear_copies(launch, &entries[i], &launch->bindings[i]);
    if (status == CE_OK)
        status = launch_enqueue_bound(launch);
    for (int i = 0; i < launch->entry_count && status == CE_OK; i++)
        if (is_reduction(&entries[i]))
            status = merge_copies(launch, &entries[i], launch->bindings[i].at);
    return status;
}

static ce_status enqueue_blocks(struct launch *launch) {
    ce_status status = CE_OK;
    for (int i = 0; i < launch->entry_count && status == CE_OK; i++)
        if (is_reduction(&launch->call->entries[i]))
            status = open_copies(launch, &launch->call->entries[i], &launch->bindings[i]);
    size_t groups = call_groups(launch->call), block = block_groups(launch);
    for (; launch->first_group < groups && status == CE_OK; launch->first_group += block) {
        launch->end_group = groups - launch->first_group > block ? launch->first_group + block : groups;
        status = enqueue_block(launch);
    }
    for (int i = 0; i < launch->entry_count; i++)
        if (launch->bindings[i].lane_bytes > 0)
            buffer_give_temporary(launch->gpu, launch->bindings[i].at.storage);
    return status;
}

ce_status lanes_enqueue(struct launch *launch) {
    const struct gpu *gpu = launch->gpu;
    for (int i = 0; i < launch->entry_count && !gpu->has_fp64; i++)
        if (is_reduction(&launch->call->entries[i]) && launch->call->entries[i].mode.type == CE_DOUBLE)
            return launch_refuse(
                launch,
                error_set(CE_ERR_BACKEND, "it has a reduction of doubles, and %s has no fp64", gpu->name));
    launch->lanes = count_lanes(launch);
    return launch->lanes ? enqueue_blocks(launch) : launch_enqueue_bound(launch);
}
