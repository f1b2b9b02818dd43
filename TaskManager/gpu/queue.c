/* Marks in the kernels' queue. A mark's event tells that all before it has ended. After a kernel that may
 * fail, the mark is a read of the outcome, which takes some microseconds longer. */
#include "gpu/gpu.h"

#include <string.h>

static void forget(struct gpu *gpu, struct mark *mark) {
    gpu->outcomes_on_the_way -= mark->reads_outcome;
    if (mark->event)
        clReleaseEvent(mark->event);
    *mark = (struct mark){0};
}

static void put_mark(struct device *device, int number) {
    struct gpu *gpu = gpu_of(device);
    struct mark *mark = &gpu->marks[number];
    mark->reads_outcome = gpu->has_unread_outcome;
    gpu->outcomes_on_the_way += mark->reads_outcome;
    gpu->has_unread_outcome = false;
    gpu->outcomes[number][0] = 0;
    mark->error = gpu_join_uploads(gpu);
    if (mark->error == CL_SUCCESS && !mark->reads_outcome)
        mark->error = clEnqueueMarkerWithWaitList(gpu->queue, 0, NULL, &mark->event);
    else if (mark->error == CL_SUCCESS)
        mark->error = clEnqueueReadBuffer(gpu->queue, gpu->outcome, CL_FALSE, 0, sizeof gpu->outcomes[number],
                                          gpu->outcomes[number], 0, NULL, &mark->event);
    if (mark->error == CL_SUCCESS)
        mark->error = clFlush(gpu->queue);
}

static ce_status poll_mark(struct device *device, int number, bool *has_ended, struct outcome *outcome) {
    struct gpu *gpu = gpu_of(device);
    struct mark *mark = &gpu->marks[number];
    cl_int error = mark->error, state = CL_COMPLETE;
    if (error == CL_SUCCESS)
        error = clGetEventInfo(mark->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    *has_ended = error != CL_SUCCESS || state <= CL_COMPLETE;
    if (!*has_ended)
        return CE_OK;
    /* Only a wait makes the command's writes visible to this thread. */
    if (error == CL_SUCCESS)
        error = state < 0 ? state : clWaitForEvents(1, &mark->event);
    forget(gpu, mark);
    gpu_collect_profile(gpu);
    if (error != CL_SUCCESS)
        return gpu_check(error, "a command in the device's queue");
    int32_t head[2];
    memcpy(head, gpu->outcomes[number], sizeof head);
    *outcome = (struct outcome){.ticket = head[0], .code = head[0] ? head[1] : 0};
    memcpy(outcome->group, gpu->outcomes[number] + 1, sizeof outcome->group);
    return CE_OK;
}

/* If these calls fail, so will the next mark. */
static void restart(struct device *device) {
    static const int64_t success = 0;
    struct gpu *gpu = gpu_of(device);
    gpu_join_uploads(gpu);
    clEnqueueWriteBuffer(gpu->queue, gpu->outcome, CL_FALSE, 0, sizeof success, &success, 0, NULL, NULL);
    clFinish(gpu->queue);
    for (int i = 0; i < MAX_MARKS; i++)
        forget(gpu, &gpu->marks[i]);
    gpu->has_unread_outcome = false;
}

void gpu_offer_queue(struct device *device) {
    device->mark = put_mark;
    device->poll = poll_mark;
    device->restart = restart;
}
