/* Compiles a task's kernel once for each shape of launch. Only the device's own thread calls these. */
#ifndef GPU_PROGRAM_H
#define GPU_PROGRAM_H

#include "gpu/gpu.h"

/* What a kernel has as constants. It has no padding, so that it can be compared as bytes. */
struct variant {
    uint64_t serial;           /* of the definition, whose address another may get */
    int counts[LISTS], params; /* 0 if it is packed */
    int items[3];
    int axes;   /* those up to the last with more than one group */
    int stride; /* the stride_x of every entry, if that is 0 or 4; or else -1 */
    int unused; /* fills the last eight bytes */
    int is_grouped, is_sliced, is_packed, has_lanes, has_local;
};

_Static_assert(sizeof(struct variant) == sizeof(uint64_t) + 14 * sizeof(int), "no padding");

/* The kernel's arguments are the origin, the outcome, the words, local memory if any, the storages, and the
 * sink if it has guards. */
enum { ORIGIN_ARGUMENT, OUTCOME_ARGUMENT, WORDS_ARGUMENT, FURTHER_ARGUMENTS };

struct kernel {
    struct kernel *next;
    struct variant variant;
    cl_kernel handle;
    size_t most_items, private_bytes; /* in a work-group; and for each of them */
    uint64_t shapes;                  /* a bit for each kind of launch that it has had; see grid.c */
    int guards;                       /* from CE_NO_GUARDS_ on */
    bool may_fail;
    char *complaint; /* if it does not compile, so that its other tasks fail at once */
};

static inline bool kernel_takes_local(const struct kernel *kernel) {
    return kernel->variant.has_local || kernel->guards == CE_GUARD_LOCAL_;
}

/* The kernel lasts until the next call. */
ce_status program_find(struct gpu *gpu, const ce_definition *definition, const struct variant *variant,
                       struct kernel **kernel);

void program_release_all(struct gpu *gpu);

#endif
