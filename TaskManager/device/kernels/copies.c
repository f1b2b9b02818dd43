/* Reductions: each item that is launched updates a copy of its own with plain code, and runs several groups
 * in turn. */
#include "device/kernels/launch.h"

#include "core/task/reduce.h"

#include <stdlib.h>

enum {
    /* Enough items to fill a large GPU, unless their copies would take more than this many bytes. */
    MAX_COPIES = 1 << 17,
    MAX_BYTES_OF_COPIES = 64 << 20,
    /* One pass leaves this many copies, and a second merges those. */
    MERGED_COPIES = 256,
    /* A large float sum rounds small terms away, so a copy is merged and cleared after a block of groups.
     * Larger copies take longer to merge, so their blocks are longer: one group for this many of their bytes.
     */
    MIN_BLOCK_GROUPS = 1 << 12,
    MAX_BLOCK_GROUPS = 1 << 20,
    BYTES_PER_BLOCK_GROUP = 64,
};

static bool is_reduction(const struct call_entry *entry) {
    return entry->mode.reduction != CE_NO_REDUCTION && entry->size > 0;
}

/* What one item's copies take. */
static size_t copy_bytes(const struct launch *launch) {
    size_t bytes = 0;
    for (int i = 0; i < launch->entry_count; i++)
        bytes += is_reduction(&launch->call->entries[i]) ? launch->call->entries[i].size : 0;
    return bytes;
}

/* A power of two of groups, so that free indices fill whole work-groups. */
static size_t count_copies(const struct launch *launch) {
    const struct task_call *call = launch->call;
    size_t bytes = copy_bytes(launch), items = call_group_items(call);
    if (bytes == 0 || (call_groups(call) == 1 && items == 1))
        return 0;
    /* Packing would copy them once more. */
    size_t room =
        (size_t)ce_least_(ce_least_(MAX_BYTES_OF_COPIES, (int64_t)launch->launcher->room(launch->device) / 2),
                          (int64_t)launch->device->max_storage_bytes);
    size_t count = items;
    while (count / items < call_groups(call) && 2 * count <= MAX_COPIES && bytes <= room / (2 * count))
        count *= 2;
    return count;
}

/* How many groups all the items together run between two merges. */
static size_t block_groups(const struct launch *launch) {
    bool rounds = false;
    for (int i = 0; i < launch->entry_count; i++) {
        struct entry_mode mode = launch->call->entries[i].mode;
        rounds |= mode.reduction == CE_SUM && mode.type == CE_FLOAT;
    }
    if (!rounds)
        return call_groups(launch->call);
    size_t each = (size_t)ce_least_((int64_t)copy_bytes(launch) / BYTES_PER_BLOCK_GROUP, MAX_BLOCK_GROUPS);
    return (each > MIN_BLOCK_GROUPS ? each : MIN_BLOCK_GROUPS) *
           (launch->copies / call_group_items(launch->call));
}

static ce_status open_copies(const struct launch *launch, struct binding *binding) {
    struct binding copies = {.bytes = binding->bytes * launch->copies, .copy_bytes = binding->bytes};
    ce_status status = launch_take_temporary(
        launch, copies.bytes, "a copy of its reduction for each item of a group", &copies.at.storage);
    if (status == CE_OK)
        *binding = copies;
    return status;
}

/* With no copies to merge, it clears those at `to`. */
static ce_status merge(const struct launch *launch, const struct call_entry *output, struct location to,
                       size_t to_count, struct location from, size_t from_count) {
    struct combining task = reduction_combining(reduction_of(output->mode), from_count, output->size);
    task.slice.stride_y = (int64_t)output->size;
    struct call_entry entries[] = {{.at = from, .size = from_count * output->size, .slice = task.slice},
                                   {.at = to, .size = to_count * output->size, .slice = task.slice}};
    return launch_enqueue(launch->launcher, launch->device,
                          &(struct task_call){.definition = task.definition,
                                              .geometry = {{task.elements, (int64_t)to_count, 1}, {1, 1, 1}},
                                              .counts = {1, 1},
                                              .entries = entries,
                                              .params = task.params,
                                              .param_count = COMBINE_PARAMS,
                                              .until = {task.elements, (int64_t)to_count, 1},
                                              .ticket = launch->call->ticket,
                                              .attempt = launch->call->attempt});
}

static ce_status clear_copies(const struct launch *launch, const struct call_entry *output,
                              const struct binding *copies) {
    struct reduction reduction = reduction_of(output->mode);
    if (reduction.operation == USER_REDUCTION) /* a device fills only with elements of a few sizes */
        return merge(launch, output, copies->at, launch->copies, copies->at, 0);
    return launch->launcher->fill(launch->device, copies, reduction.combiner->identity,
                                  reduction_element_bytes(reduction));
}

static ce_status merge_copies(const struct launch *launch, const struct call_entry *output,
                              struct location copies) {
    size_t count = launch->copies;
    if (count > MERGED_COPIES) {
        struct location rest = {copies.storage, MERGED_COPIES * output->size};
        ce_status status = merge(launch, output, copies, MERGED_COPIES, rest, count - MERGED_COPIES);
        if (status != CE_OK)
            return status;
        count = MERGED_COPIES;
    }
    return merge(launch, output, output->at, 1, copies, count);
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
            status = open_copies(launch, &launch->bindings[i]);
    size_t groups = call_groups(launch->call), block = block_groups(launch);
    for (; launch->first_group < groups && status == CE_OK; launch->first_group += block) {
        launch->end_group = groups - launch->first_group > block ? launch->first_group + block : groups;
        status = enqueue_block(launch);
    }
    for (int i = 0; i < launch->entry_count; i++)
        if (launch->bindings[i].copy_bytes > 0)
            launch->launcher->give_temporary(launch->device, launch->bindings[i].at.storage);
    return status;
}

static struct binding binding_of(const struct call_entry *entry) {
    struct range placed = range_is_empty(entry->placed) ? (struct range){0, entry->size} : entry->placed;
    return (struct binding){
        {entry->at.storage, entry->at.offset + placed.start}, range_bytes(placed), .lead = placed.start};
}

ce_status launch_enqueue(const struct launcher *launcher, struct device *device,
                         const struct task_call *call) {
    struct launch launch = {.launcher = launcher,
                            .device = device,
                            .call = call,
                            .entry_count = call->counts[INPUTS] + call->counts[OUTPUTS]};
    for (int i = 0; i < launch.entry_count && !launcher->has_fp64; i++)
        if (is_reduction(&call->entries[i]) && call->entries[i].mode.type == CE_DOUBLE)
            return launch_refuse(
                &launch,
                error_set(CE_ERR_BACKEND, "it has a reduction of doubles, and %s has no fp64", device->name));
    launch.bindings = calloc((size_t)launch.entry_count + 1, sizeof *launch.bindings);
    if (!launch.bindings)
        return error_no_memory();
    for (int i = 0; i < launch.entry_count; i++)
        launch.bindings[i] = binding_of(&call->entries[i]);
    launch.copies = count_copies(&launch);
    ce_status status = launch.copies ? enqueue_blocks(&launch) : launch_enqueue_bound(&launch);
    free(launch.bindings);
    return status;
}
