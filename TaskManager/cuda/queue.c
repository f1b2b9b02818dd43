/* The streams, and their marks. A mark's event tells that all before it has ended. After a kernel that may
 * fail, a read of the outcome comes first. */
#include "cuda/cuda.h"
#include "device/kernels/grid.h"

static ce_status open_stream(struct cuda *cuda, int number) {
    enum { USUAL = 0, HIGHER = -1 }; /* the driver takes the nearest that the device has */
    struct cuda_stream *stream = &cuda->streams[number];
    ce_status status = CUDA_CALL(cuda, cuStreamCreateWithPriority, &stream->handle, CU_STREAM_NON_BLOCKING,
                                 stream_is_urgent(number) ? HIGHER : USUAL);
    if (status != CE_OK || number >= MAX_TASK_STREAMS)
        return status;
    return cuda_grow_scratch(cuda, stream, &stream->outcome, sizeof *cuda->outcomes);
}

static bool add_stream(struct device *device, int number) {
    return open_stream(cuda_of(device), number) == CE_OK;
}

ce_status cuda_open_queue(struct cuda *cuda) {
    ce_status status = open_stream(cuda, 0);
    for (int number = MAX_TASK_STREAMS; number < STREAMS && status == CE_OK; number++)
        status = open_stream(cuda, number);
    if (status != CE_OK)
        return status;
    cuda->outcomes = pins_allocate(&cuda->pins, sizeof *cuda->outcomes * MAX_TASK_STREAMS * MAX_MARKS);
    return cuda->outcomes ? CE_OK : error_set(CE_ERR_MEMORY, "it has no pinned memory");
}

void cuda_close_queue(struct cuda *cuda) {
    if (cuda->capturing.stream)
        CUDA_TRY(cuda, cuStreamDestroy, cuda->capturing.stream);
    for (struct cuda_stream *stream = cuda->streams; stream < cuda->streams + STREAMS; stream++) {
        cuda_release_spares(cuda, stream);
        cuda_free_scratch(cuda, &stream->outcome);
        for (int i = 0; i < MAX_MARKS; i++)
            if (stream->marks[i].event)
                CUDA_TRY(cuda, cuEventDestroy, stream->marks[i].event);
        if (stream->handle)
            CUDA_TRY(cuda, cuStreamDestroy, stream->handle);
        stream->handle = NULL;
    }
}

CUresult cuda_finish(struct cuda *cuda, CUstream stream) {
    enum { ATTEMPTS = 3 };
    CUresult error = CUDA_TRY(cuda, cuStreamSynchronize, stream);
    for (int attempt = 1; error != CUDA_SUCCESS && attempt < ATTEMPTS; attempt++)
        error = CUDA_TRY(cuda, cuStreamSynchronize, stream);
    return error;
}

void cuda_settle(struct cuda *cuda) {
    for (int number = 0; number < BATCHED_STREAMS; number++)
        if (cuda->streams[number].handle)
            cuda_finish(cuda, cuda->streams[number].handle);
}

/* Clears the ticket and the code, and waits for the stream. */
static CUresult clear_outcome(struct cuda *cuda, struct cuda_stream *stream) {
    CUresult cleared = !stream->outcome.address ? CUDA_SUCCESS
                                                : CUDA_TRY(cuda, cuMemsetD32Async, stream->outcome.address, 0,
                                                           CE_OUTCOME_CODE_ + 1, stream->handle);
    CUresult finished = cuda_finish(cuda, stream->handle);
    stream->owes_restart = cleared != CUDA_SUCCESS || finished != CUDA_SUCCESS;
    return cleared != CUDA_SUCCESS ? cleared : finished;
}

CUresult cuda_ready_queue(struct cuda *cuda) {
    return cuda_stream(cuda)->owes_restart ? clear_outcome(cuda, cuda_stream(cuda)) : CUDA_SUCCESS;
}

static void forget(struct cuda_stream *stream, struct cuda_mark *mark) {
    stream->outcomes_on_the_way -= mark->reads_outcome;
    *mark = (struct cuda_mark){.event = mark->event};
}

static int64_t *copy_of_outcome(const struct cuda *cuda, int mark) {
    return cuda->outcomes[cuda->device.stream * MAX_MARKS + mark];
}

static void put_mark(struct device *device, int number) {
    struct cuda *cuda = cuda_of(device);
    struct cuda_stream *stream = cuda_stream(cuda);
    struct cuda_mark *mark = &stream->marks[number];
    mark->reads_outcome = stream->has_unread_outcome;
    mark->claim = stream->claim;
    stream->outcomes_on_the_way += mark->reads_outcome;
    stream->has_unread_outcome = false;
    stream->claim = (struct status_claim){0};
    mark->error = cuda_ready_queue(cuda);
    if (mark->error == CUDA_SUCCESS && !mark->event)
        mark->error = CUDA_TRY(cuda, cuEventCreate, &mark->event, CU_EVENT_DISABLE_TIMING);
    if (mark->error == CUDA_SUCCESS && mark->reads_outcome)
        mark->error = CUDA_TRY(cuda, cuMemcpyDtoHAsync, copy_of_outcome(cuda, number),
                               stream->outcome.address, sizeof *cuda->outcomes, stream->handle);
    if (mark->error == CUDA_SUCCESS)
        mark->error = CUDA_TRY(cuda, cuEventRecord, mark->event, stream->handle);
}

static ce_status poll_mark(struct device *device, int number, bool *has_ended, struct outcome *outcome) {
    struct cuda *cuda = cuda_of(device);
    struct cuda_mark *mark = &cuda_stream(cuda)->marks[number];
    CUresult error = mark->error != CUDA_SUCCESS ? mark->error : CUDA_TRY(cuda, cuEventQuery, mark->event);
    *has_ended = error != CUDA_ERROR_NOT_READY;
    if (!*has_ended)
        return CE_OK;
    if (error == CUDA_SUCCESS && mark->reads_outcome)
        *outcome = grid_outcome(copy_of_outcome(cuda, number), mark->claim);
    forget(cuda_stream(cuda), mark);
    return cuda_check(cuda, error, "a command in the device's stream");
}

/* If the stream cannot be made to wait, this thread does. */
static ce_status follow(struct device *device, int other, int number) {
    struct cuda *cuda = cuda_of(device);
    const struct cuda_mark *mark = &cuda->streams[other].marks[number];
    if (mark->error == CUDA_SUCCESS &&
        CUDA_TRY(cuda, cuStreamWaitEvent, cuda_stream(cuda)->handle, mark->event, 0) == CUDA_SUCCESS)
        return CE_OK;
    return cuda_check(cuda, cuda_finish(cuda, cuda->streams[other].handle), "a wait for another stream");
}

static ce_status restart(struct device *device) {
    struct cuda *cuda = cuda_of(device);
    struct cuda_stream *stream = cuda_stream(cuda);
    CUresult error = clear_outcome(cuda, stream);
    for (int i = 0; i < MAX_MARKS; i++)
        forget(stream, &stream->marks[i]);
    stream->has_unread_outcome = false;
    stream->claim = (struct status_claim){0};
    cuda_release_spares(cuda, stream);
    return cuda_check(cuda, error, "a wait for the device's stream");
}

static void after_batch(struct device *device) {
    programs_leave_compiler(&cuda_of(device)->programs);
    profile_collect_overdue(&cuda_of(device)->profile);
}

static bool catch_up(struct device *device) {
    return profile_collect_oldest(&cuda_of(device)->profile);
}

void cuda_offer_queue(struct device *device) {
    device->mark = put_mark;
    device->poll = poll_mark;
    device->restart = restart;
    device->add_stream = add_stream;
    device->follow = follow;
    device->after_batch = after_batch;
    device->catch_up = catch_up;
}
