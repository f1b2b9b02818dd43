/* Transfers, and copies within the device. */
#include "device/kernels/stage.h"
#include "gpu/buffer.h"
#include "gpu/rectangles.h"

static struct end end_at(struct location location) {
    return (struct end){buffer_handle(location), location.offset};
}

struct queued_transfer {
    struct transfer transfer;
    struct gpu *gpu;
    cl_command_queue queue;
    struct location there;
};

static int start_transfer(const struct transfer *transfer, size_t offset, const struct rectangle *rectangle,
                          char *here, void **started) {
    const struct queued_transfer *queued = (const struct queued_transfer *)transfer;
    struct end device = {buffer_handle(queued->there), queued->there.offset + offset},
               host = {NULL, (uintptr_t)here};
    size_t bytes = rectangle_bytes(rectangle);
    cl_event event = NULL;
    cl_int error = gpu_enqueue_copy(queued->queue, transfer->is_upload ? device : host,
                                    transfer->is_upload ? host : device, rectangle, &event);
    gpu_profile(queued->gpu, event, transfer_note(transfer->is_upload, bytes));
    *started = event;
    /* A staged chunk must move while the host copies the next. */
    bool needs_flush = error == CL_SUCCESS && bytes < rectangle_bytes(&transfer->rectangle);
    return needs_flush && clFlush(queued->queue) != CL_SUCCESS ? gpu_finish(queued->queue) : error;
}

/* On NVIDIA's driver, a blocking read holds up other threads' commands, and a wait for its event does not. */
static int finish_transfer(const struct transfer *transfer, void *event) {
    const struct queued_transfer *queued = (const struct queued_transfer *)transfer;
    cl_int error = gpu_await(queued->gpu, queued->queue, event);
    clReleaseEvent(event);
    return error;
}

/* NULL if staging would not pay, or there is no memory for it. */
static char *staging_for(struct gpu *gpu, const struct transfer *transfer) {
    return gpu->shares_host_memory ? NULL : pins_staging_for(&gpu->pins, transfer);
}

static struct queued_transfer transfer_in(struct gpu *gpu, int stream, bool is_upload, struct location there,
                                          void *here, struct rectangle rectangle) {
    return (struct queued_transfer){{is_upload, here, rectangle, start_transfer, finish_transfer},
                                    gpu,
                                    gpu->queues[stream].handle,
                                    there};
}

/* Staging waits for the queue, so it is not for one with kernels. */
static ce_status upload(struct device *device, struct location to, const void *from,
                        struct rectangle rectangle) {
    struct gpu *gpu = gpu_of(device);
    struct queued_transfer queued =
        transfer_in(gpu, device->stream, true, to, (void *)(uintptr_t)from, rectangle);
    char *pinned = device->stream == UPLOAD_STREAM ? staging_for(gpu, &queued.transfer) : NULL;
    cl_event event = NULL;
    cl_int error = pinned ? stage(&queued.transfer, pinned, &gpu->pins.cpus)
                          : gpu_enqueue_copy(queued.queue, end_at(to), (struct end){NULL, (uintptr_t)from},
                                             &rectangle, gpu_event_if_traced(gpu, &event));
    gpu_profile_and_release(gpu, event, transfer_note(true, rectangle_bytes(&rectangle)));
    return gpu_check(error, "clEnqueueWriteBuffer");
}

static cl_int download_directly(const struct transfer *transfer) {
    void *event = NULL;
    cl_int error = start_transfer(transfer, 0, &transfer->rectangle, transfer->here, &event);
    return event ? finish_transfer(transfer, event) : error;
}

static ce_status download(struct device *device, void *to, struct location from, struct rectangle rectangle) {
    struct gpu *gpu = gpu_of(device);
    ce_status status = gpu_check_trust(gpu);
    if (status != CE_OK)
        return status;
    struct queued_transfer queued = transfer_in(gpu, device->download_stream, false, from, to, rectangle);
    char *pinned = staging_for(gpu, &queued.transfer);
    cl_int error =
        pinned ? stage(&queued.transfer, pinned, &gpu->pins.cpus) : download_directly(&queued.transfer);
    profile_collect_oldest(&gpu->profile);
    return gpu_check(error, "clEnqueueReadBuffer");
}

static ce_status fill(struct device *device, const struct binding *to, const void *element,
                      size_t element_bytes) {
    return gpu_check(clEnqueueFillBuffer(gpu_queue(gpu_of(device))->handle, buffer_handle(to->at), element,
                                         element_bytes, to->at.offset, to->bytes, 0, NULL, NULL),
                     "clEnqueueFillBuffer");
}

static ce_status copy(struct device *device, struct location to, struct location from,
                      struct rectangle rectangle) {
    struct gpu *gpu = gpu_of(device);
    cl_event event = NULL;
    cl_int error = gpu_enqueue_copy(gpu_queue(gpu)->handle, end_at(to), end_at(from), &rectangle,
                                    gpu_event_if_traced(gpu, &event));
    gpu_profile_and_release(gpu, event, copy_note(device, rectangle_bytes(&rectangle)));
    return gpu_check(error, "clEnqueueCopyBuffer");
}

void gpu_offer_transfers(struct device *device) {
    device->upload = upload;
    device->download = download;
    device->copy = copy;
    gpu_of(device)->launcher.fill = fill;
}
