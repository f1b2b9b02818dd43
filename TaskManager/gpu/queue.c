/* A stream is a command queue. A mark's event tells that all before it has ended. After a kernel that may
 * fail, the mark is a read of the outcome, which takes some microseconds longer. */
#include "device/kernels/grid.h"
#include "gpu/buffer.h"

cl_int gpu_finish(cl_command_queue queue) {
    enum { ATTEMPTS = 3 };
    cl_int error = clFinish(queue);
    for (int attempt = 1; error != CL_SUCCESS && attempt < ATTEMPTS; attempt++)
        error = clFinish(queue);
    return error;
}

/* OpenCL promises nothing of a context in which a command was terminated. */
static void lose_device(struct gpu *gpu, cl_int termination) {
    gpu->termination = termination;
    gpu->device.is_lost = true;
}

cl_int gpu_await(struct gpu *gpu, cl_command_queue queue, cl_event event) {
    cl_int error = clWaitForEvents(1, &event);
    if (error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        lose_device(gpu, error);
    if (error != CL_SUCCESS)
        gpu_finish(queue);
    return error;
}

ce_status gpu_check_trust(const struct gpu *gpu) {
    if (!gpu->device.is_lost)
        return CE_OK;
    bool was_terminated = gpu_check(gpu->termination, "a command") != CE_OK;
    return error_set(CE_ERR_BACKEND, "%s is out of use until a new manager opens it: %s", gpu->name,
                     was_terminated ? ce_error(NULL) : "the host ran out of memory");
}

/* Waits for the queue, too. */
static cl_int clear_outcome(struct gpu_queue *queue) {
    static const int64_t success = 0;
    cl_int written = !queue->outcome ? CL_SUCCESS
                                     : clEnqueueWriteBuffer(queue->handle, queue->outcome, CL_FALSE, 0,
                                                            sizeof success, &success, 0, NULL, NULL);
    cl_int finished = gpu_finish(queue->handle);
    cl_int error = written != CL_SUCCESS ? written : finished;
    queue->owes_restart = error != CL_SUCCESS;
    return error;
}

cl_int gpu_ready_queue(struct gpu_queue *queue) {
    return queue->owes_restart ? clear_outcome(queue) : CL_SUCCESS;
}

static void forget(struct gpu_queue *queue, struct mark *mark) {
    queue->outcomes_on_the_way -= mark->reads_outcome;
    if (mark->event)
        clReleaseEvent(mark->event);
    *mark = (struct mark){0};
}

static int64_t *copy_of_outcome(const struct gpu *gpu, int mark) {
    return gpu->outcomes[gpu->device.stream * MAX_MARKS + mark];
}

static void put_mark(struct device *device, int number) {
    struct gpu *gpu = gpu_of(device);
    struct gpu_queue *queue = gpu_queue(gpu);
    struct mark *mark = &queue->marks[number];
    mark->reads_outcome = queue->has_unread_outcome;
    mark->claim = queue->claim;
    queue->outcomes_on_the_way += mark->reads_outcome;
    queue->has_unread_outcome = false;
    queue->claim = (struct status_claim){0};
    mark->error = gpu_ready_queue(queue);
    if (mark->error == CL_SUCCESS && !mark->reads_outcome)
        mark->error = clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &mark->event);
    else if (mark->error == CL_SUCCESS)
        mark->error = clEnqueueReadBuffer(queue->handle, queue->outcome, CL_FALSE, 0, sizeof *gpu->outcomes,
                                          copy_of_outcome(gpu, number), 0, NULL, &mark->event);
    if (mark->error == CL_SUCCESS)
        mark->error = clFlush(queue->handle);
}

static ce_status poll_mark(struct device *device, int number, bool *has_ended, struct outcome *outcome) {
    struct gpu *gpu = gpu_of(device);
    struct gpu_queue *queue = gpu_queue(gpu);
    struct mark *mark = &queue->marks[number];
    cl_int error = mark->error, state = CL_COMPLETE;
    if (error == CL_SUCCESS)
        error = clGetEventInfo(mark->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    *has_ended = error != CL_SUCCESS || state <= CL_COMPLETE;
    if (!*has_ended)
        return CE_OK;
    if (state < 0)
        lose_device(gpu, state);
    /* Only a wait makes the command's writes visible to this thread. */
    if (error == CL_SUCCESS)
        error = state < 0 ? state : gpu_await(gpu, queue->handle, mark->event);
    if (error == CL_SUCCESS && mark->reads_outcome)
        *outcome = grid_outcome(copy_of_outcome(gpu, number), mark->claim);
    forget(queue, mark);
    return gpu_check(error, "a command in the device's queue");
}

/* If the queue cannot be made to wait, this thread does. */
static ce_status follow(struct device *device, int stream, int number) {
    struct gpu *gpu = gpu_of(device);
    const struct mark *mark = &gpu->queues[stream].marks[number];
    if (mark->error == CL_SUCCESS &&
        clEnqueueBarrierWithWaitList(gpu_queue(gpu)->handle, 1, &mark->event, NULL) == CL_SUCCESS)
        return CE_OK;
    return gpu_check(gpu_finish(gpu->queues[stream].handle), "a wait for another queue");
}

static cl_int drain(struct gpu *gpu, struct gpu_queue *queue) {
    cl_int error = clear_outcome(queue);
    for (int i = 0; i < MAX_MARKS; i++)
        forget(queue, &queue->marks[i]);
    queue->has_unread_outcome = false;
    queue->claim = (struct status_claim){0};
    buffer_release_spares(gpu, queue);
    return error;
}

static ce_status restart(struct device *device) {
    return gpu_check(drain(gpu_of(device), gpu_queue(gpu_of(device))), "a wait for the device's queue");
}

static void after_batch(struct device *device) {
    programs_leave_compiler(&gpu_of(device)->programs);
    profile_collect_overdue(&gpu_of(device)->profile);
}

static bool catch_up(struct device *device) {
    return profile_collect_oldest(&gpu_of(device)->profile);
}

ce_status gpu_open_queue(struct gpu *gpu, int stream) {
    struct gpu_queue *queue = &gpu->queues[stream];
    cl_int error = CL_SUCCESS;
    queue->handle = clCreateCommandQueue(gpu->context, gpu->id, gpu->queue_properties, &error);
    if (error != CL_SUCCESS || stream >= MAX_TASK_STREAMS)
        return gpu_check(error, "clCreateCommandQueue");
    int64_t success[CE_OUTCOME_WORDS_] = {0};
    queue->outcome = clCreateBuffer(gpu->context, CL_MEM_COPY_HOST_PTR, sizeof success, success, &error);
    return gpu_check(error, "clCreateBuffer");
}

static bool add_stream(struct device *device, int stream) {
    return gpu_open_queue(gpu_of(device), stream) == CE_OK;
}

void gpu_drain_queues(struct gpu *gpu) {
    for (struct gpu_queue *queue = gpu->queues; queue < gpu->queues + STREAMS; queue++)
        if (queue->handle)
            drain(gpu, queue);
}

void gpu_release_queues(struct gpu *gpu) {
    for (struct gpu_queue *queue = gpu->queues; queue < gpu->queues + STREAMS; queue++) {
        if (queue->handle)
            clReleaseCommandQueue(queue->handle);
        if (queue->outcome)
            clReleaseMemObject(queue->outcome);
    }
}

void gpu_offer_queue(struct device *device) {
    device->mark = put_mark;
    device->poll = poll_mark;
    device->restart = restart;
    device->add_stream = add_stream;
    device->follow = follow;
    device->after_batch = after_batch;
    device->catch_up = catch_up;
}
