/* One OpenCL device, with one in-order queue. */
#ifndef GPU_GPU_H
#define GPU_GPU_H

#include "core/backend.h"
#include "core/error.h"

#include <CL/cl.h>

struct gpu {
    struct device device;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_mem outcome;
    size_t max_argument_bytes;
    size_t max_items_by_axis[3];
    struct kernel *kernels;
    char name[256];
};

static inline struct gpu *gpu_of(struct device *device) {
    return (struct gpu *)device;
}

/* Turns the result of OpenCL's `call` into a status and a sentence. */
ce_status gpu_check(cl_int error, const char *call);

/* Finds the device that `wanted` names or numbers, or else the best one. */
ce_status gpu_choose(const char *wanted, cl_device_id *id);

/* Fills in the device's functions that manage memory and move bytes. */
void gpu_offer_memory(struct device *device);

ce_status gpu_run(struct device *device, const struct device_call *call, struct outcome *outcome);

#endif
