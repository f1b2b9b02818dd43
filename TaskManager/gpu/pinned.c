/* Pinned host memory, which in OpenCL 1.2 is a mapped buffer that no kernel uses. */
#include "gpu/gpu.h"

#include "os/memory.h"

struct pinned {
    struct range range; /* aligned, within what is mapped */
    cl_mem storage;
    void *mapped;
};

/* A buffer that stays mapped is never freed, so a refusal is worth a second attempt on an empty queue. */
static void unmap(const struct gpu *gpu, const struct pinned *pinned) {
    bool is_mapped = pinned->mapped;
    for (int attempt = 0; is_mapped && attempt < 2; attempt++) {
        is_mapped = clEnqueueUnmapMemObject(gpu->downloads, pinned->storage, pinned->mapped, 0, NULL, NULL) !=
                    CL_SUCCESS;
        gpu_finish(gpu->downloads);
    }
    clReleaseMemObject(pinned->storage);
}

void *gpu_pin(struct gpu *gpu, size_t bytes) {
    if (bytes > gpu->device.max_storage_bytes - MEMORY_ALIGNMENT)
        return NULL;
    size_t padded = bytes + MEMORY_ALIGNMENT;
    struct pinned made = {.storage = clCreateBuffer(gpu->context, CL_MEM_ALLOC_HOST_PTR, padded, NULL, NULL)};
    if (!made.storage)
        return NULL;
    made.mapped = clEnqueueMapBuffer(gpu->downloads, made.storage, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                     padded, 0, NULL, NULL, NULL);
    made.range.start = round_up((uintptr_t)made.mapped, MEMORY_ALIGNMENT);
    made.range.end = made.range.start + bytes;

    pthread_mutex_lock(&gpu->pinned_mutex);
    struct pinned *record = made.mapped ? range_map_piece(&gpu->pinned, made.range) : NULL;
    if (record)
        *record = made;
    pthread_mutex_unlock(&gpu->pinned_mutex);
    if (!record)
        unmap(gpu, &made);
    return record ? (void *)made.range.start : NULL;
}

bool gpu_is_pinned(struct gpu *gpu, const void *address, size_t bytes) {
    pthread_mutex_lock(&gpu->pinned_mutex);
    bool is_pinned = range_map_first(&gpu->pinned, range_of(address, bytes));
    pthread_mutex_unlock(&gpu->pinned_mutex);
    return is_pinned;
}

/* A device in the host's own memory gains nothing. */
static void *allocate_pinned(struct device *device, size_t bytes) {
    return gpu_of(device)->shares_host_memory ? NULL : gpu_pin(gpu_of(device), bytes);
}

static bool free_pinned(struct device *device, void *address) {
    struct gpu *gpu = gpu_of(device);
    pthread_mutex_lock(&gpu->pinned_mutex);
    struct pinned *record = range_map_first(&gpu->pinned, range_of(address, 1)), pinned = {0};
    if (record) {
        pinned = *record;
        range_map_erase(&gpu->pinned, record);
    }
    pthread_mutex_unlock(&gpu->pinned_mutex);
    if (pinned.storage)
        unmap(gpu, &pinned);
    return pinned.storage;
}

void gpu_unpin_all(struct gpu *gpu) {
    for (const struct range *range; (range = range_map_first(&gpu->pinned, ALL_BYTES));)
        free_pinned(&gpu->device, (void *)range->start);
    range_map_close(&gpu->pinned);
    pthread_mutex_destroy(&gpu->pinned_mutex);
}

void gpu_offer_pinning(struct device *device) {
    pthread_mutex_init(&gpu_of(device)->pinned_mutex, NULL);
    gpu_of(device)->pinned.item_bytes = sizeof(struct pinned);
    device->allocate_pinned = allocate_pinned;
    device->free_pinned = free_pinned;
}
