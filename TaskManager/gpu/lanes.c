/* Reductions: each item that is launched, a lane, updates a copy of its own with plain code. */
#include "gpu/launch.h"

#include "core/reduce.h"

enum {
    /* Enough items to fill a large GPU, unless their copies would take more than this many bytes. */
    MAX_LANES = 1 << 17,
    MAX_COPY_BYTES = 64 << 20,
    /* One pass leaves this many lanes, and a second merges those. */
    MERGED_LANES = 256,
};

static bool is_reduction(const struct device_entry *entry) {
    return entry->mode.reduction != CE_NO_REDUCTION && entry->size > 0;
}

/* A power of two of groups, so that free indices fill whole work-groups. */
static size_t count_lanes(const struct launch *launch) {
    const struct device_call *call = launch->call;
    size_t bytes = 0, items = call_group_items(call);
    for (int i = 0; i < launch->entry_count; i++)
        bytes += is_reduction(&call->entries[i]) ? call->entries[i].size : 0;
    if (bytes == 0 || (call_groups(call) == 1 && items == 1))
        return 0;
    size_t lanes = items;
    while (lanes / items < call_groups(call) && 2 * lanes <= MAX_LANES &&
           bytes <= MAX_COPY_BYTES / (2 * lanes))
        lanes *= 2;
    return lanes;
}

static ce_status open_copies(const struct launch *launch, const struct device_entry *entry,
                             struct binding *binding) {

    struct binding copies = {.bytes = entry->size * launch->lanes, .lane_bytes = entry->size};
    ce_status status = gpu_take_temporary(launch->gpu, copies.bytes, &copies.at.storage);
    if (status != CE_OK)
        return status;
    *binding = copies;
    uint64_t identity = 0;
    reduction_identity(entry->mode, &identity);
    return gpu_check(clEnqueueFillBuffer(launch->gpu->queue, copies.at.storage, &identity,
                                         reduction_element_bytes(entry->mode), 0, copies.bytes, 0, NULL,
                                         NULL),
                     "clEnqueueFillBuffer");
}

ce_status lanes_open(struct launch *launch) {
    launch->lanes = count_lanes(launch);
    ce_status status = CE_OK;
    for (int i = 0; launch->lanes && i < launch->entry_count && status == CE_OK; i++)
        if (is_reduction(&launch->call->entries[i]))
            status = open_copies(launch, &launch->call->entries[i], &launch->bindings[i]);
    return status;
}

static ce_status merge(const struct launch *launch, const struct device_entry *output, struct location to,
                       size_t to_lanes, struct location from, size_t from_lanes) {
    int64_t params[COMBINE_PARAMS] = {[COMBINE_REDUCTION] = output->mode.reduction,
                                      [COMBINE_TYPE] = output->mode.type,
                                      [COMBINE_INPUT_LANES] = (int64_t)from_lanes};
    int64_t elements = (int64_t)(output->size / reduction_element_bytes(output->mode));
    struct device_entry entries[] = {{.at = from, .size = from_lanes * output->size},
                                     {.at = to, .size = to_lanes * output->size}};
    return launch_enqueue(launch->gpu,
                          &(struct device_call){.definition = CE_TASK(combine),
                                                .geometry = {{elements, (int64_t)to_lanes, 1}, {1, 1, 1}},
                                                .counts = {1, 1},
                                                .entries = entries,
                                                .params = params,
                                                .param_count = COMBINE_PARAMS,
                                                .until = {elements, (int64_t)to_lanes, 1},
                                                .ticket = launch->call->ticket});
}

static ce_status merge_copies(const struct launch *launch, const struct device_entry *output,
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

ce_status lanes_close(const struct launch *launch, ce_status status) {
    for (int i = 0; i < launch->entry_count; i++) {
        if (launch->bindings[i].lane_bytes == 0)
            continue;
        if (status == CE_OK)
            status = merge_copies(launch, &launch->call->entries[i], launch->bindings[i].at);
        gpu_give_temporary(launch->gpu, launch->bindings[i].at.storage);
    }
    return status;
}
