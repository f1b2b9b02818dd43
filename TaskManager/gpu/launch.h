/* One task on its way into the queue. Nothing here waits for the device. */
#ifndef GPU_LAUNCH_H
#define GPU_LAUNCH_H

#include "gpu/program.h"

/* Where the kernel finds an entry: in its mapping, or in a temporary storage. */
struct binding {
    struct location at;
    size_t bytes;
    size_t lane_bytes; /* for a reduction: from one item's copy to the next */
};

struct launch {
    struct gpu *gpu;
    const struct device_call *call;
    int entry_count;
    struct binding *bindings;
    size_t lanes; /* items with a copy of the reductions; 0 if there are none */
};

static inline size_t call_group_items(const struct device_call *call) {
    return (size_t)(call->geometry.items[0] * call->geometry.items[1] * call->geometry.items[2]);
}

static inline size_t call_groups(const struct device_call *call) {
    return (size_t)(call->geometry.groups[0] * call->geometry.groups[1] * call->geometry.groups[2]);
}

/* Local memory belongs to a group, so an index that has some is a group of its own. */
static inline bool call_has_groups(const struct device_call *call) {
    return call->is_grouped || call->local_bytes > 0;
}

ce_status launch_enqueue(struct gpu *gpu, const struct device_call *call);

/* Enqueues the index space of a kernel that has all its arguments but the origin. */
ce_status grid_enqueue(const struct launch *launch, const struct kernel *kernel);

/* Binds each reduction to new copies, one for each lane. */
ce_status lanes_open(struct launch *launch);
/* If `status` is CE_OK, merges the copies into the outputs. Always frees them. */
ce_status lanes_close(const struct launch *launch, ce_status status);

/* For more entries than a kernel can have arguments: binds `packed` to copies in one new storage. */
ce_status pack_open(const struct launch *launch, struct binding *packed, void **storage);
/* Copies the outputs back. */
ce_status pack_close(const struct launch *launch, const struct binding *packed);

#endif
