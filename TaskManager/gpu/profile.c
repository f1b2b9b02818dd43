/* Puts a device's commands in the trace, with the times that OpenCL's profiling gives them. */
#include "gpu/gpu.h"

#include "os/memory.h"

#include <errno.h>
#include <stdlib.h>

/* Two clocks may drift apart by one part in this many. */
enum { DRIFT_DIVISOR = 10000 };

struct sample {
    cl_event event;
    struct command_note note;
    int64_t queued_by_ns;
};

void gpu_profile(struct gpu *gpu, cl_event event, struct command_note note) {
    if (!gpu_is_traced(gpu) || !event)
        return;
    struct sample sample = {event, note, clock_ns()};
    struct profile *profile = &gpu->profile;
    lock_take(&profile->lock);
    struct sample *samples =
        array_reserve(profile->samples, &profile->capacity, profile->count + 1, sizeof *samples);
    if (samples)
        profile->samples = samples;
    if (samples && clRetainEvent(event) == CL_SUCCESS)
        samples[profile->count++] = sample;
    else
        trace_spoil(gpu->device.lanes[KERNEL_LANE]->trace, ENOMEM);
    lock_give(&profile->lock);
}

void gpu_profile_and_release(struct gpu *gpu, cl_event event, struct command_note note) {
    gpu_profile(gpu, event, note);
    if (event)
        clReleaseEvent(event);
}

/* OpenCL 1.2 cannot read the device's clock. But a command was queued before its call returned, and has ended
 * by now, and each of those bounds how far the host's clock is ahead. */
static void bound_lead(struct profile *profile, const struct sample *sample, int64_t queued, int64_t ended) {
    int64_t now = clock_ns(), bound = ce_least_(sample->queued_by_ns - queued, now - ended);
    int64_t drifted = profile->lead_ns + (now - profile->bounded_at_ns) / DRIFT_DIVISOR;
    profile->lead_ns = profile->bounded_at_ns ? ce_least_(drifted, bound) : bound;
    profile->bounded_at_ns = now;
}

/* A driver may finish compiling a kernel at its first launch. That is the time from when it could have
 * started. */
static void record_first_launch(struct gpu *gpu, const struct command_note *note, int64_t queued,
                                int64_t start) {
    const int64_t *free_at = gpu->profile.free_at_ns;
    int64_t from = free_at[KERNEL_LANE] > free_at[UPLOAD_LANE] ? free_at[KERNEL_LANE] : free_at[UPLOAD_LANE];
    from = queued > from ? queued : from;
    if (from < start)
        LANE_RECORD(gpu->device.lanes[FIRST_LAUNCH_LANE], EVENT_BUILD, (uint64_t)from,
                    HANDLE_FIELDS(note->subject), (uintptr_t)note->name, (uint64_t)(start - from));
}

static void record(struct gpu *gpu, const struct sample *sample) {
    static const cl_profiling_info questions[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                                  CL_PROFILING_COMMAND_END};
    enum { QUEUED, STARTED, ENDED, TIMES };
    const struct command_note *note = &sample->note;
    struct lane *lane = gpu->device.lanes[note->lane];
    int64_t times[TIMES] = {0};
    for (int i = 0; i < TIMES; i++) {
        if (clGetEventProfilingInfo(sample->event, questions[i], sizeof *times, &times[i], NULL) !=
            CL_SUCCESS) {
            trace_spoil(lane->trace, EIO);
            return;
        }
    }
    struct profile *profile = &gpu->profile;
    bound_lead(profile, sample, times[QUEUED], times[ENDED]);
    /* A new estimate of the lead must not make a lane's slices overlap. */
    int64_t *free_at = &profile->free_at_ns[note->lane], start = times[STARTED] + profile->lead_ns;
    start = start > *free_at ? start : *free_at;
    int64_t duration = times[ENDED] > times[STARTED] ? times[ENDED] - times[STARTED] : 0;
    if (note->may_compile)
        record_first_launch(gpu, note, times[QUEUED] + profile->lead_ns, start);
    *free_at = start + duration;
    LANE_RECORD(lane, note->kind, (uint64_t)start, HANDLE_FIELDS(note->subject), (uintptr_t)note->name,
                (uint64_t)duration, note->amount - (note->kind == EVENT_TASK));
}

void gpu_collect_profile(struct gpu *gpu) {
    if (!gpu_is_traced(gpu))
        return;
    struct profile *profile = &gpu->profile;
    size_t kept = 0;
    lock_take(&profile->lock);
    for (size_t i = 0; i < profile->count; i++) {
        const struct sample *sample = &profile->samples[i];
        cl_int state = -1;
        clGetEventInfo(sample->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        if (state == CL_COMPLETE)
            record(gpu, sample);
        if (state <= CL_COMPLETE)
            clReleaseEvent(sample->event);
        else
            profile->samples[kept++] = *sample;
    }
    profile->count = kept;
    lock_give(&profile->lock);
}
