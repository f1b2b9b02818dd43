/* Device storage and transfers. */
#include "gpu/gpu.h"

/* A shorter upload gains less by overlapping than it costs to join two queues. An idle device has nothing to
 * overlap, but the next upload must not be kept waiting for long. */
enum { MIN_OVERLAPPED_BYTES = 128 << 10, MIN_OVERLAPPED_BYTES_WHEN_IDLE = 8 << 20 };

static ce_status allocate(struct device *device, size_t bytes, void **storage) {
    cl_int error = CL_SUCCESS;
    *storage = clCreateBuffer(gpu_of(device)->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    if (error != CL_SUCCESS)
        return error_set(CE_ERR_MEMORY, "%s cannot allocate %zu bytes (OpenCL error %d)", device->name, bytes,
                         error);
    return CE_OK;
}

/* OpenCL keeps the storage until the commands that use it have ended. */
static void release(struct device *device, void *storage) {
    (void)device;
    clReleaseMemObject(storage);
}

static bool is_idle(const struct gpu *gpu) {
    for (int i = 0; i < MAX_MARKS; i++)
        if (gpu->marks[i].event)
            return false;
    return true;
}

static ce_status upload(struct device *device, struct location to, const void *from, size_t bytes) {
    struct gpu *gpu = gpu_of(device);
    cl_int error = CL_SUCCESS;
    cl_event event = NULL;
    if (bytes < MIN_OVERLAPPED_BYTES || (bytes < MIN_OVERLAPPED_BYTES_WHEN_IDLE && is_idle(gpu))) {
        error = clEnqueueWriteBuffer(gpu->queue, to.storage, CL_FALSE, to.offset, bytes, from, 0, NULL,
                                     gpu_event_if_traced(gpu, &event));
        gpu_profile_and_release(gpu, event, transfer_note(true, bytes));
        return gpu_check(error, "clEnqueueWriteBuffer");
    }
    if (!gpu_stage(gpu, true, to, (void *)(uintptr_t)from, bytes, &error))
        error =
            clEnqueueWriteBuffer(gpu->uploads, to.storage, CL_FALSE, to.offset, bytes, from, 0, NULL, &event);
    if (error == CL_SUCCESS && event) {
        gpu_profile(gpu, event, transfer_note(true, bytes));
        if (gpu->latest_upload)
            clReleaseEvent(gpu->latest_upload);
        gpu->latest_upload = event;
        if (clFlush(gpu->uploads) != CL_SUCCESS) /* another queue would wait for ever for its event */
            error = gpu_finish(gpu->uploads);
    }
    return gpu_check(error, "clEnqueueWriteBuffer");
}

cl_int gpu_join_uploads(struct gpu *gpu) {
    if (!gpu->latest_upload)
        return CL_SUCCESS;
    cl_int error = clEnqueueBarrierWithWaitList(gpu->queue, 1, &gpu->latest_upload, NULL);
    if (error != CL_SUCCESS)
        error = gpu_await(gpu, gpu->uploads, gpu->latest_upload);
    clReleaseEvent(gpu->latest_upload);
    gpu->latest_upload = NULL;
    return error;
}

/* On NVIDIA's driver, a blocking read holds up other threads' commands, and a wait for its event does not. */
static ce_status download(struct device *device, void *to, struct location from, size_t bytes) {
    struct gpu *gpu = gpu_of(device);
    ce_status status = gpu_check_trust(gpu);
    if (status != CE_OK)
        return status;
    cl_int error = CL_SUCCESS;
    cl_event event = NULL;
    if (!gpu_stage(gpu, false, from, to, bytes, &error))
        error = clEnqueueReadBuffer(gpu->downloads, from.storage, CL_FALSE, from.offset, bytes, to, 0, NULL,
                                    &event);
    if (error == CL_SUCCESS && event) {
        gpu_profile(gpu, event, transfer_note(false, bytes));
        error = gpu_await(gpu, gpu->downloads, event);
        clReleaseEvent(event);
    }
    gpu_collect_profile(gpu);

    return gpu_check(error, "clEnqueueReadBuffer");
}

static ce_status copy(struct device *device, struct location to, struct location from, size_t bytes) {
    struct gpu *gpu = gpu_of(device);
    cl_int error = gpu_join_uploads(gpu);
    cl_event event = NULL;
    if (error == CL_SUCCESS)
        error = clEnqueueCopyBuffer(gpu->queue, from.storage, to.storage, from.offset, to.offset, bytes, 0,
                                    NULL, gpu_event_if_traced(gpu, &event));
    gpu_profile_and_release(gpu, event,
                            (struct command_note){KERNEL_LANE, EVENT_TRANSFER, "copy", bytes, trace_subject});
    return gpu_check(error, "clEnqueueCopyBuffer");
}

ce_status gpu_take_temporary(struct gpu *gpu, size_t bytes, void **storage) {
    for (struct temporary *spare = gpu->temporaries; spare < gpu->temporaries + MAX_TEMPORARIES; spare++) {
        if (spare->storage && spare->bytes >= bytes) {
            *storage = spare->storage;
            *spare = (struct temporary){0};
            return CE_OK;
        }
    }
    return allocate(&gpu->device, bytes, storage);
}

/* It keeps the largest few, unless they are huge. */
void gpu_give_temporary(struct gpu *gpu, void *storage) {
    enum { MAX_KEPT_BYTES = 64 << 20 };
    struct temporary given = {storage, SIZE_MAX};
    clGetMemObjectInfo(storage, CL_MEM_SIZE, sizeof given.bytes, &given.bytes, NULL);
    for (struct temporary *spare = gpu->temporaries; spare < gpu->temporaries + MAX_TEMPORARIES; spare++) {
        if (spare->bytes < given.bytes && given.bytes <= MAX_KEPT_BYTES) {
            struct temporary smaller = *spare;
            *spare = given;
            given = smaller;
        }
    }
    if (given.storage)
        clReleaseMemObject(given.storage);
}

void gpu_offer_memory(struct device *device) {
    device->allocate = allocate;
    device->release = release;
    device->upload = upload;
    device->download = download;
    device->copy = copy;
}
