/* One task on its way into the queue. Nothing here waits for the device. */
#ifndef GPU_LAUNCH_H
#define GPU_LAUNCH_H

#include "gpu/buffer.h"
#include "gpu/program.h"

/* Where the kernel finds an entry: in its mapping, or in a temporary storage. */
struct binding {
    struct location at;
    size_t bytes;
    size_t lane_bytes; /* for a reduction: from one item's copy to the next */
};

struct launch {
    struct gpu *gpu;
    const struct task_call *call;
    int entry_count;
    struct binding *bindings;
    size_t lanes;                  /* items with a copy of the reductions; 0 if there are none */
    size_t first_group, end_group; /* with lanes: the block in hand, counted through the whole space */
};

static inline size_t call_group_items(const struct task_call *call) {
    return (size_t)(call->geometry.items[0] * call->geometry.items[1] * call->geometry.items[2]);
}

static inline size_t call_groups(const struct task_call *call) {
    return (size_t)(call->geometry.groups[0] * call->geometry.groups[1] * call->geometry.groups[2]);
}

/* Local memory belongs to a group, so an index that has some is a group of its own. */
static inline bool call_has_groups(const struct task_call *call) {
    return call->is_grouped || call->local_bytes > 0;
}

/* Marks the task as one that the device cannot run, and yields `status`. */
static inline ce_status launch_refuse(const struct launch *launch, ce_status status) {
    launch->call->attempt->is_refused = true;
    return status;
}

ce_status launch_enqueue(struct gpu *gpu, const struct task_call *call);

/* Enqueues the body on the launch's bindings. */
ce_status launch_enqueue_bound(const struct launch *launch);

/* `purpose` is for the error. */
ce_status launch_take_temporary(const struct launch *launch, size_t bytes, const char *purpose,
                                void **storage);

/* Enqueues the index space of a kernel that has all its arguments but the origin. */
ce_status grid_enqueue(const struct launch *launch, struct kernel *kernel);

/* Enqueues the body. Any reductions are bound to new copies, one for each lane, and merged afterwards. */
ce_status lanes_enqueue(struct launch *launch);

/* For more entries than a kernel can have arguments: binds `packed` to copies in one new storage. */
ce_status pack_open(const struct launch *launch, struct binding *packed, void **storage);
/* Copies the outputs back. */
ce_status pack_close(const struct launch *launch, const struct binding *packed);

#endif
