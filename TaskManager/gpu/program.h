/* Compiles a task's kernel once for each shape of launch. Only the device's own thread calls these. */
#ifndef GPU_PROGRAM_H
#define GPU_PROGRAM_H

#include "gpu/gpu.h"

/* The kernel's arguments are the range, the outcome, the words, local memory if any, the storages, and the
 * sink if it has guards. */
enum { RANGE_ARGUMENT, OUTCOME_ARGUMENT, WORDS_ARGUMENT, FURTHER_ARGUMENTS };

/* The latest value of an argument, unless that was too large to remember. */
struct argument {
    size_t bytes;      /* 0 if it is not known */
    uint64_t releases; /* the device's count at that time */
    char value[512];
};

struct kernel {
    struct kernel *next;
    struct variant variant;
    cl_kernel handle;
    size_t most_items, private_bytes; /* in a work-group; and for each of them */
    uint64_t shapes;                  /* a bit for each kind of launch that it has had; see launch.c */
    int guards;                       /* from CE_NO_GUARDS_ on */
    bool may_fail;
    char *complaint; /* if it does not compile, so that its other tasks fail at once */
    struct argument arguments[];
};

static inline bool kernel_takes_local(const struct kernel *kernel) {
    return kernel->variant.has_local || kernel->guards == CE_GUARD_LOCAL_ ||
           (kernel->variant.tallies && kernel->variant.sweep);
}

/* The kernel lasts until the next call. */
ce_status program_find(struct gpu *gpu, const ce_definition *definition, const struct variant *variant,
                       struct kernel **kernel);

void program_release_all(struct gpu *gpu);

/* Like clSetKernelArg, but it does nothing if the argument has that value already. */
cl_int kernel_set_argument(const struct gpu *gpu, struct kernel *kernel, cl_uint place, size_t bytes,
                           const void *value);

/* A driver may run its compiler from a build until the end of the batch with the launch, for which PoCL
 * compiles again on a thread of its own. The first call comes before a build or a new kind of launch, and
 * fails once the program is exiting. The second follows the end of any batch. */
ce_status gpu_enter_compiler(struct gpu *gpu);
void gpu_leave_compiler(struct gpu *gpu, uint64_t ended_batch);

#endif
