/* Device storage and transfers. The queue is in order, so a copy on the device need not be waited for. */
#include "gpu/gpu.h"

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

/* A blocking write may return once it has taken a copy, which is all that the caller needs. */
static ce_status upload(struct device *device, struct location to, const void *from, size_t bytes) {
    return gpu_check(clEnqueueWriteBuffer(gpu_of(device)->queue, to.storage, CL_TRUE, to.offset, bytes, from,
                                          0, NULL, NULL),
                     "clEnqueueWriteBuffer");
}

static ce_status download(struct device *device, void *to, struct location from, size_t bytes) {
    return gpu_check(clEnqueueReadBuffer(gpu_of(device)->queue, from.storage, CL_TRUE, from.offset, bytes, to,
                                         0, NULL, NULL),
                     "clEnqueueReadBuffer");
}

static ce_status copy(struct device *device, struct location to, struct location from, size_t bytes) {
    return gpu_check(clEnqueueCopyBuffer(gpu_of(device)->queue, from.storage, to.storage, from.offset,
                                         to.offset, bytes, 0, NULL, NULL),
                     "clEnqueueCopyBuffer");
}

void gpu_offer_memory(struct device *device) {
    device->allocate = allocate;
    device->release = release;
    device->upload = upload;
    device->download = download;
    device->copy = copy;
}
