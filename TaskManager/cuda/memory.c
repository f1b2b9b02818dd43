/* Transfers, and copies within the device. */
#include "cuda/cuda.h"

#include <limits.h>

/* One end of a copy. */
struct end {
    uintptr_t address;
    bool is_host;
};

static struct end end_at(struct location location) {
    return (struct end){cuda_address(location), false};
}

static CUresult enqueue_run(struct cuda *cuda, CUstream stream, struct end to, struct end from,
                            size_t bytes) {
    if (from.is_host)
        return CUDA_TRY(cuda, cuMemcpyHtoDAsync, to.address, (const void *)from.address, bytes, stream);
    if (to.is_host)
        return CUDA_TRY(cuda, cuMemcpyDtoHAsync, (void *)to.address, from.address, bytes, stream);
    return CUDA_TRY(cuda, cuMemcpyDtoDAsync, to.address, from.address, bytes, stream);
}

static CUresult enqueue_box(struct cuda *cuda, CUstream stream, struct end to, struct end from,
                            const struct rectangle *box) {
    CUDA_MEMCPY3D copy = {.srcMemoryType = from.is_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                          .srcHost = (const void *)from.address,
                          .srcDevice = from.address,
                          .srcPitch = box->from.row,
                          .srcHeight = box->planes > 1 ? box->from.plane / box->from.row : box->rows,
                          .dstMemoryType = to.is_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                          .dstHost = (void *)to.address,
                          .dstDevice = to.address,
                          .dstPitch = box->to.row,
                          .dstHeight = box->planes > 1 ? box->to.plane / box->to.row : box->rows,
                          .WidthInBytes = box->bytes,
                          .Height = box->rows,
                          .Depth = box->planes};
    return CUDA_TRY(cuda, cuMemcpy3DAsync, &copy, stream);
}

/* CUDA wants a pitch that an int holds, and planes a whole number of rows apart. */
static bool suits(const struct rectangle *box, struct pitches pitches) {
    return pitches.row <= INT_MAX && (box->planes == 1 || pitches.plane % pitches.row == 0);
}

static CUresult enqueue_rectangle(struct cuda *cuda, CUstream stream, struct end to, struct end from,
                                  struct rectangle whole) {
    whole = rectangle_simplest(whole);
    if (rectangle_is_run(&whole))
        return enqueue_run(cuda, stream, to, from, whole.bytes);
    if (suits(&whole, whole.to) && suits(&whole, whole.from))
        return enqueue_box(cuda, stream, to, from, &whole);
    size_t most_bytes = whole.planes > 1 ? whole.bytes * whole.rows : whole.bytes;
    CUresult error = CUDA_SUCCESS;
    struct chunk chunk;
    for (size_t i = 0; error == CUDA_SUCCESS && rectangle_chunk(&whole, most_bytes, i, &chunk); i++)
        error = enqueue_rectangle(cuda, stream, (struct end){to.address + chunk.to, to.is_host},
                                  (struct end){from.address + chunk.from, from.is_host}, chunk.rectangle);
    return error;
}

static CUresult enqueue_copy(struct cuda *cuda, CUstream stream, struct end to, struct end from,
                             const struct rectangle *rectangle) {
    size_t bytes = rectangle_bytes(rectangle);
    struct cuda_timing *timing = cuda_begin_timing(cuda, stream);
    CUresult error = enqueue_rectangle(cuda, stream, to, from, *rectangle);
    cuda_end_timing(cuda, timing, error,
                    to.is_host || from.is_host ? transfer_note(from.is_host, bytes)
                                               : copy_note(&cuda->device, bytes));
    if (error != CUDA_SUCCESS) /* earlier planes may be at work on the host's memory */
        cuda_finish(cuda, stream);
    return error;
}

struct streamed_transfer {
    struct transfer transfer;
    struct cuda *cuda;
    CUstream stream;
    CUdeviceptr there;
};

/* Without `event`, nothing tells of its end. */
static int start_transfer(const struct transfer *transfer, size_t offset, const struct rectangle *rectangle,
                          char *here, void **event) {
    const struct streamed_transfer *streamed = (const struct streamed_transfer *)transfer;
    struct cuda *cuda = streamed->cuda;
    struct end device = {streamed->there + offset, false}, host = {(uintptr_t)here, true};
    CUresult error = enqueue_copy(cuda, streamed->stream, transfer->is_upload ? device : host,
                                  transfer->is_upload ? host : device, rectangle);
    if (error != CUDA_SUCCESS || !event)
        return (int)error;
    CUevent made = NULL;
    error = CUDA_TRY(cuda, cuEventCreate, &made, CU_EVENT_DISABLE_TIMING);
    if (error == CUDA_SUCCESS) {
        *event = made;
        error = CUDA_TRY(cuda, cuEventRecord, made, streamed->stream);
    }
    if (error != CUDA_SUCCESS)
        cuda_finish(cuda, streamed->stream);
    return (int)error;
}

static int finish_transfer(const struct transfer *transfer, void *event) {
    const struct streamed_transfer *streamed = (const struct streamed_transfer *)transfer;
    CUresult error = CUDA_TRY(streamed->cuda, cuEventSynchronize, event);
    if (error != CUDA_SUCCESS)
        cuda_finish(streamed->cuda, streamed->stream);
    CUDA_TRY(streamed->cuda, cuEventDestroy, event);
    return (int)error;
}

/* It may still be under way afterwards. Staging waits for the stream, so no upload does that among kernels.
 */
static CUresult move(struct cuda *cuda, int stream, struct location there, struct transfer transfer) {
    transfer.start = start_transfer;
    transfer.finish = finish_transfer;
    struct streamed_transfer streamed = {transfer, cuda, cuda->streams[stream].handle, cuda_address(there)};
    char *pinned =
        transfer.is_upload && stream != UPLOAD_STREAM ? NULL : pins_staging_for(&cuda->pins, &transfer);
    return (CUresult)(pinned
                          ? stage(&streamed.transfer, pinned, &cuda->pins.cpus)
                          : start_transfer(&streamed.transfer, 0, &transfer.rectangle, transfer.here, NULL));
}

static ce_status upload(struct device *device, struct location to, const void *from,
                        struct rectangle rectangle) {
    struct transfer transfer = {.is_upload = true, .here = (char *)(uintptr_t)from, .rectangle = rectangle};
    return cuda_check(cuda_of(device), move(cuda_of(device), device->stream, to, transfer), "an upload");
}

static ce_status download(struct device *device, void *to, struct location from, struct rectangle rectangle) {
    struct cuda *cuda = cuda_of(device);
    const char *rescued = ((struct cuda_buffer *)from.storage)->rescued;
    if (rescued)
        return rectangle_copy(to, rescued + from.offset, &rectangle), CE_OK;
    ce_status status = cuda_check_trust(cuda);
    if (status != CE_OK)
        return status;
    CUresult error =
        move(cuda, device->download_stream, from, (struct transfer){.here = to, .rectangle = rectangle});
    if (error == CUDA_SUCCESS)
        error = cuda_finish(cuda, cuda->streams[device->download_stream].handle);
    profile_collect_oldest(&cuda->profile);
    return cuda_check(cuda, error, "a download");
}

static ce_status copy(struct device *device, struct location to, struct location from,
                      struct rectangle rectangle) {
    struct cuda *cuda = cuda_of(device);
    return cuda_check(cuda,
                      enqueue_copy(cuda, cuda_stream(cuda)->handle, end_at(to), end_at(from), &rectangle),
                      "a copy on the device");
}

/* An element has one word or two. */
static ce_status fill(struct device *device, const struct binding *to, const void *element,
                      size_t element_bytes) {
    struct cuda *cuda = cuda_of(device);
    uint32_t words[2] = {0};
    memcpy(words, element, element_bytes);
    CUdeviceptr address = cuda_address(to->at);
    ce_status status = CUDA_CALL(cuda, cuMemsetD32Async, address, words[0], to->bytes / sizeof *words,
                                 cuda_run_stream(cuda));
    if (status != CE_OK || element_bytes == sizeof *words || words[0] == words[1])
        return status;
    return CUDA_CALL(cuda, cuMemsetD2D32Async, address + sizeof *words, sizeof words, words[1], 1,
                     to->bytes / sizeof words, cuda_run_stream(cuda));
}

void cuda_offer_transfers(struct device *device) {
    device->upload = upload;
    device->download = download;
    device->copy = copy;
    cuda_of(device)->launcher.fill = fill;
}
