#include "gpu/buffer.h"

#include <stdlib.h>

enum { MAX_KEPT_BYTES = 64 << 20 };

static ce_status create(struct gpu *gpu, size_t bytes, void **storage) {
    struct device *device = &gpu->device;
    if (gpu->allocated_bytes + bytes > device->memory_bytes)
        return error_set(CE_ERR_MEMORY, "%s has %zu bytes, of which %zu are taken", device->name,
                         device->memory_bytes, gpu->allocated_bytes);
    struct gpu_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return error_no_memory();
    cl_int error = CL_SUCCESS;
    buffer->handle = clCreateBuffer(gpu->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    if (error != CL_SUCCESS) {
        free(buffer);
        return error_set(CE_ERR_MEMORY, "%s cannot allocate %zu bytes (OpenCL error %d)", device->name, bytes,
                         error);
    }
    pthread_mutex_init(&buffer->mutex, NULL);
    buffer->bytes = bytes;
    gpu->allocated_bytes += bytes;
    *storage = buffer;
    return CE_OK;
}

void buffer_release_handle(struct gpu *gpu, cl_mem handle) {
    gpu->releases++;
    clReleaseMemObject(handle);
}

static void release(struct device *device, void *storage) {
    struct gpu_buffer *buffer = storage;
    gpu_of(device)->allocated_bytes -= buffer->bytes;
    buffer_release_handle(gpu_of(device), buffer->handle);
    pthread_mutex_destroy(&buffer->mutex);
    free(buffer);
}

static void release_temporaries(struct gpu *gpu) {
    while (gpu->temporary_count > 0)
        release(&gpu->device, gpu->temporaries[--gpu->temporary_count]);
}

static ce_status allocate(struct device *device, size_t bytes, void **storage) {
    struct gpu *gpu = gpu_of(device);
    if (gpu->allocated_bytes + bytes > device->memory_bytes)
        release_temporaries(gpu);
    return create(gpu, bytes, storage);
}

void buffer_use(const struct gpu *gpu, struct location location, bool writes) {
    struct gpu_buffer *buffer = location.storage;
    if (!buffer)
        return;
    buffer->used_in = gpu->batch;
    if (!writes || buffer->written_in == gpu->batch) /* then a download is in the kernels' queue too */
        return;
    pthread_mutex_lock(&buffer->mutex);
    buffer->written_in = gpu->batch;
    pthread_mutex_unlock(&buffer->mutex);
}

static size_t room_for_temporaries(struct device *device) {
    const struct gpu *gpu = gpu_of(device);
    size_t room = gpu->device.memory_bytes - gpu->allocated_bytes;
    for (int i = 0; i < gpu->temporary_count; i++)
        room += gpu->temporaries[i]->bytes;
    return room;
}

ce_status buffer_take_temporary(struct gpu *gpu, size_t bytes, bool must_be_idle, void **storage) {
    struct gpu_buffer **best = NULL;
    for (struct gpu_buffer **spare = gpu->temporaries; spare < gpu->temporaries + gpu->temporary_count;
         spare++)
        if ((*spare)->bytes >= bytes && (!must_be_idle || gpu_has_ended(gpu, (*spare)->used_in)) &&
            (!best || (*spare)->bytes < (*best)->bytes))
            best = spare;
    if (!best)
        return allocate(&gpu->device, bytes, storage);
    *storage = *best;
    *best = gpu->temporaries[--gpu->temporary_count];
    return CE_OK;
}

static ce_status take_temporary(struct device *device, size_t bytes, void **storage) {
    return buffer_take_temporary(gpu_of(device), bytes, false, storage);
}

/* It keeps the largest few, unless they are huge. */
static void give_temporary(struct device *device, void *storage) {
    struct gpu *gpu = gpu_of(device);
    struct gpu_buffer *given = storage;
    given->used_in = gpu->batch;
    if (given->bytes <= MAX_KEPT_BYTES && gpu->temporary_count < MAX_TEMPORARIES) {
        gpu->temporaries[gpu->temporary_count++] = given;
        return;
    }
    for (int i = 0; i < gpu->temporary_count && given->bytes <= MAX_KEPT_BYTES; i++) {
        struct gpu_buffer *spare = gpu->temporaries[i];
        if (spare->bytes < given->bytes) {
            gpu->temporaries[i] = given;
            given = spare;
        }
    }
    release(&gpu->device, given);
}

static void release_sink(struct gpu *gpu) {
    if (gpu->sink)
        buffer_release_handle(gpu, gpu->sink);
    gpu->sink = NULL;
    gpu->sink_bytes = 0;
}

/* A correct body gets a sink too if the compiler cannot prove it so, and must not fail for that. So the sink
 * does not count towards the limit on memory, and is smaller if little is left. */
ce_status buffer_find_sink(struct gpu *gpu, size_t bytes, cl_mem *sink) {
    size_t room = gpu->physical_bytes - gpu->physical_bytes / 16 - gpu->allocated_bytes;
    size_t length = 4 * CE_SINK_MARGIN_;
    while (length < bytes && 2 * length <= gpu->device.max_storage_bytes && 2 * length <= room)
        length *= 2;
    cl_int error = CL_SUCCESS;
    if (gpu->sink_bytes < length) {
        release_sink(gpu);
        gpu->sink = clCreateBuffer(gpu->context, CL_MEM_READ_WRITE, length, NULL, &error);
        /* Much host memory comes as fresh pages, which are zero and cost nothing until they are written. */
        size_t filled = gpu->shares_host_memory && length > MAX_KEPT_BYTES ? MAX_KEPT_BYTES : length;
        if (error == CL_SUCCESS)
            error = clEnqueueFillBuffer(gpu->queue, gpu->sink, &(cl_ulong){0}, sizeof(cl_ulong), 0, filled, 0,
                                        NULL, NULL);
        gpu->sink_bytes = error == CL_SUCCESS ? length : 0;
    }
    *sink = gpu->sink;
    return gpu_check(error, "clCreateBuffer or clEnqueueFillBuffer");
}

void buffer_release_spares(struct gpu *gpu) {
    release_temporaries(gpu);
    release_sink(gpu);
}

void gpu_offer_buffers(struct device *device) {
    device->allocate = allocate;
    device->release = release;
    gpu_of(device)->launcher.room = room_for_temporaries;
    gpu_of(device)->launcher.take_temporary = take_temporary;
    gpu_of(device)->launcher.give_temporary = give_temporary;
}
