/* Compiles a task's kernel once for each shape of launch. Only the device's own thread calls these. */
#ifndef GPU_PROGRAM_H
#define GPU_PROGRAM_H

#include "gpu/gpu.h"

/* What a kernel has as constants. It has no padding, so that it can be compared as bytes. */
struct variant {
    const ce_definition *definition;
    int counts[LISTS], params; /* 0 if it is packed */
    int items[3];
    int axes;   /* those up to the last with more than one group */
    int stride; /* the stride_x of every entry, if that is 0 or 4; or else -1 */
    int unused; /* fills the last eight bytes */
    int is_grouped, is_sliced, is_packed, has_lanes, has_local;
};

_Static_assert(sizeof(struct variant) == sizeof(void *) + 14 * sizeof(int), "no padding");

/* The kernel's arguments are the origin, the outcome, the words, local memory if any, then the storages. */
enum { ORIGIN_ARGUMENT, OUTCOME_ARGUMENT, WORDS_ARGUMENT, FURTHER_ARGUMENTS };

struct kernel {
    struct kernel *next;
    struct variant variant;
    cl_kernel handle;
    size_t most_items; /* in a work-group */
    bool may_fail;
    char *complaint; /* if it does not compile, so that its other tasks fail at once */
};

ce_status program_find(struct gpu *gpu, const struct variant *variant, const struct kernel **kernel);

void program_release_all(struct gpu *gpu);

#endif
