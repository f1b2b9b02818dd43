/* Transfers. Each direction has a queue of its own, for the buffers that the kernels' queue leaves alone. */
#include "gpu/buffer.h"

/* A shorter upload gains less by overlapping than it costs to join two queues. An idle device has nothing to
 * overlap, but the next upload must not be kept waiting for long. */
enum { MIN_OVERLAPPED_BYTES = 128 << 10, MIN_OVERLAPPED_BYTES_WHEN_IDLE = 8 << 20 };

static bool is_idle(const struct gpu *gpu) {
    for (int i = 0; i < MAX_MARKS; i++)
        if (gpu->marks[i].event)
            return false;
    return true;
}

static ce_status copy(struct device *device, struct location to, struct location from, size_t bytes) {
    struct gpu *gpu = gpu_of(device);
    buffer_use(gpu, from, false);
    buffer_use(gpu, to, true);
    cl_int error = gpu_join_uploads(gpu);
    cl_event event = NULL;
    if (error == CL_SUCCESS)
        error = clEnqueueCopyBuffer(gpu->queue, buffer_handle(from), buffer_handle(to), from.offset,
                                    to.offset, bytes, 0, NULL, gpu_event_if_traced(gpu, &event));
    gpu_profile_and_release(gpu, event,
                            (struct command_note){KERNEL_LANE, EVENT_TRANSFER, "copy", bytes, trace_subject});
    return gpu_check(error, "clEnqueueCopyBuffer");
}

static ce_status upload_among_kernels(struct gpu *gpu, struct location to, const void *from, size_t bytes) {
    const struct gpu_buffer *buffer = to.storage;
    buffer_use(gpu, to, true);
    cl_int error = gpu_has_ended(gpu, buffer->uploaded_in) ? CL_SUCCESS : gpu_join_uploads(gpu);
    cl_event event = NULL;
    if (error == CL_SUCCESS)
        error = clEnqueueWriteBuffer(gpu->queue, buffer->handle, CL_FALSE, to.offset, bytes, from, 0, NULL,
                                     gpu_event_if_traced(gpu, &event));
    gpu_profile_and_release(gpu, event, transfer_note(true, bytes));
    return gpu_check(error, "clEnqueueWriteBuffer");
}

/* For a buffer that nothing in the kernels' queue uses. */
static ce_status upload_beside_kernels(struct gpu *gpu, struct location to, const void *from, size_t bytes) {
    struct gpu_buffer *buffer = to.storage;
    cl_int error = CL_SUCCESS;
    cl_event event = NULL;
    pthread_mutex_lock(&buffer->mutex);
    buffer->uploaded_in = gpu->batch;
    if (!gpu_stage(gpu, gpu->uploads, to, (void *)(uintptr_t)from, bytes, &error))
        error = clEnqueueWriteBuffer(gpu->uploads, buffer->handle, CL_FALSE, to.offset, bytes, from, 0, NULL,
                                     &event);
    pthread_mutex_unlock(&buffer->mutex);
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

/* The slow part, across the link, still overlaps the kernels. */
static ce_status upload_through_temporary(struct gpu *gpu, struct location to, const void *from,
                                          size_t bytes) {
    struct location temporary = {0};
    if (bytes > buffer_room(gpu) || buffer_take_temporary(gpu, bytes, true, &temporary.storage) != CE_OK)
        return upload_among_kernels(gpu, to, from, bytes);
    ce_status status = upload_beside_kernels(gpu, temporary, from, bytes);
    if (status == CE_OK)
        status = copy(&gpu->device, to, temporary, bytes);
    buffer_give_temporary(gpu, temporary.storage);
    return status;
}

static ce_status upload(struct device *device, struct location to, const void *from, size_t bytes) {
    struct gpu *gpu = gpu_of(device);
    const struct gpu_buffer *buffer = to.storage;
    if (bytes < MIN_OVERLAPPED_BYTES || (bytes < MIN_OVERLAPPED_BYTES_WHEN_IDLE && is_idle(gpu)))
        return upload_among_kernels(gpu, to, from, bytes);
    return gpu_has_ended(gpu, buffer->used_in) ? upload_beside_kernels(gpu, to, from, bytes)
                                               : upload_through_temporary(gpu, to, from, bytes);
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
static cl_int read_in(struct gpu *gpu, cl_command_queue queue, void *to, struct location from, size_t bytes) {
    cl_int error = CL_SUCCESS;
    cl_event event = NULL;
    if (!gpu_stage(gpu, queue, from, to, bytes, &error))
        error = clEnqueueReadBuffer(queue, buffer_handle(from), CL_FALSE, from.offset, bytes, to, 0, NULL,
                                    &event);
    if (error == CL_SUCCESS && event) {
        gpu_profile(gpu, event, transfer_note(false, bytes));
        error = gpu_await(gpu, queue, event);
        clReleaseEvent(event);
    }
    return error;
}

/* It goes behind any commands that write other bytes of the buffer. */
static ce_status download(struct device *device, void *to, struct location from, size_t bytes) {
    struct gpu *gpu = gpu_of(device);
    struct gpu_buffer *buffer = from.storage;
    ce_status status = gpu_check_trust(gpu);
    if (status != CE_OK)
        return status;
    pthread_mutex_lock(&buffer->mutex);
    cl_int error = gpu_has_ended(gpu, buffer->uploaded_in) ? CL_SUCCESS : gpu_finish(gpu->uploads);
    if (error == CL_SUCCESS)
        error = read_in(gpu, gpu_has_ended(gpu, buffer->written_in) ? gpu->downloads : gpu->queue, to, from,
                        bytes);
    pthread_mutex_unlock(&buffer->mutex);
    gpu_collect_profile(gpu);
    return gpu_check(error, "clEnqueueReadBuffer");
}

void gpu_offer_transfers(struct device *device) {
    device->upload = upload;
    device->download = download;
    device->copy = copy;
}
