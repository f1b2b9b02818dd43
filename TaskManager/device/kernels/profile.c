#include "device/kernels/profile.h"

#include "core/task/identity.h"
#include "os/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Two clocks may drift apart by one part in this many. */
enum { DRIFT_DIVISOR = 10000 };
/* A busy thread leaves a command unrecorded for so long. A trace that is cut short lacks those. */
enum { OVERDUE_NS = 100000000 };

struct command_note launch_note(const struct device *device, const struct task_call *call) {
    uint64_t groups = 1;
    for (int axis = 0; axis < 3; axis++)
        groups *= (uint64_t)(call->until[axis] - call->from[axis]);
    const char *name = device_is_traced(device) ? identity_name(call->definition) : NULL;
    return (struct command_note){kernel_lane_of(device), EVENT_TASK, name, groups, .subject = trace_subject};
}

static void release(const struct profile *profile, const struct sample *sample) {
    if (sample->event)
        profile->release(profile->device, sample->event);
    if (sample->note.opening)
        profile->release(profile->device, sample->note.opening);
}

void profile_add(struct profile *profile, void *event, struct command_note note) {
    struct sample sample = {event, note, clock_ns(),
                            note.kind == EVENT_TASK ? profile->device->built_at_ns : 0};
    lock_take(&profile->lock);
    struct sample *samples =
        array_reserve(profile->samples, &profile->capacity, profile->count + 1, sizeof *samples);
    if (samples)
        profile->samples = samples;
    if (samples && event)
        samples[profile->count++] = sample;
    else
        trace_spoil(profile->device->lanes[KERNEL_LANE]->trace, ENOMEM);
    if (!samples || !event)
        release(profile, &sample);
    lock_give(&profile->lock);
}

/* A driver need not tell the device's clock. But a command was queued before its call returned, and has ended
 * by now, and each of those bounds how far the host's clock is ahead. */
static void bound_lead(struct profile *profile, const struct sample *sample, int64_t queued, int64_t ended) {
    int64_t now = clock_ns(), bound = ce_least_(sample->queued_by_ns - queued, now - ended);
    int64_t drifted = profile->lead_ns + (now - profile->bounded_at_ns) / DRIFT_DIVISOR;
    profile->lead_ns = profile->bounded_at_ns ? ce_least_(drifted, bound) : bound;
    profile->bounded_at_ns = now;
}

/* A driver may finish compiling a kernel at its first launch. That is the time from when it could have
 * started. */
static void record_first_launch(struct profile *profile, const struct command_note *note, int64_t queued,
                                int64_t start) {
    int64_t *free_at = profile->free_at_ns;
    int64_t from = free_at[note->lane] > free_at[UPLOAD_LANE] ? free_at[note->lane] : free_at[UPLOAD_LANE];
    from = queued > from ? queued : from;
    from = free_at[FIRST_LAUNCH_LANE] > from ? free_at[FIRST_LAUNCH_LANE] : from; /* all streams share it */
    if (from >= start)
        return;
    free_at[FIRST_LAUNCH_LANE] = start;
    LANE_RECORD(profile->device->lanes[FIRST_LAUNCH_LANE], EVENT_BUILD, (uint64_t)from,
                HANDLE_FIELDS(note->subject), (uintptr_t)note->name, (uint64_t)(start - from));
}

static void record(struct profile *profile, const struct sample *sample, struct command_times times) {
    const struct command_note *note = &sample->note;
    struct lane *lane = profile->device->lanes[note->lane];
    bound_lead(profile, sample, times.queued, times.ended);
    /* A new estimate of the lead must not make a lane's slices overlap. */
    int64_t *free_at = &profile->free_at_ns[note->lane], start = times.started + profile->lead_ns;
    if (start < sample->not_before_ns) {
        times.started += sample->not_before_ns - start;
        start = sample->not_before_ns;
    }
    start = start > *free_at ? start : *free_at;
    int64_t duration = times.ended > times.started ? times.ended - times.started : 0;
    if (note->may_compile)
        record_first_launch(profile, note, times.queued + profile->lead_ns, start);
    *free_at = start + duration;
    LANE_RECORD(lane, note->kind, (uint64_t)start, HANDLE_FIELDS(note->subject), (uintptr_t)note->name,
                (uint64_t)duration, note->amount - (note->kind == EVENT_TASK));
}

/* Needs the lock. False if its command has not ended. */
static bool collect(struct profile *profile, const struct sample *sample) {
    struct command_times times = {0};
    enum reading_of_times reading = profile->read(profile->device, sample, &times);
    if (reading == TIMES_READ)
        record(profile, sample, times);
    if (reading == TIMES_UNREADABLE)
        trace_spoil(profile->device->lanes[KERNEL_LANE]->trace, EIO);
    return reading != TIMES_PENDING;
}

static bool collect_if_older(struct profile *profile, int64_t age_ns) {
    if (!device_is_traced(profile->device))
        return false;
    lock_take(&profile->lock);
    const struct sample *oldest = profile->first < profile->count ? &profile->samples[profile->first] : NULL;
    bool is_done = oldest && clock_ns() - oldest->queued_by_ns >= age_ns && collect(profile, oldest);
    if (is_done)
        release(profile, oldest);
    if (is_done && 2 * ++profile->first >= profile->count) {
        profile->count -= profile->first;
        memmove(profile->samples, profile->samples + profile->first, profile->count * sizeof *oldest);
        profile->first = 0;
    }
    lock_give(&profile->lock);
    return is_done;
}

bool profile_collect_oldest(struct profile *profile) {
    return collect_if_older(profile, 0);
}

void profile_collect_overdue(struct profile *profile) {
    while (collect_if_older(profile, OVERDUE_NS)) {
    }
}

void profile_close(struct profile *profile) {
    for (size_t i = profile->first; i < profile->count; i++) {
        collect(profile, &profile->samples[i]);
        release(profile, &profile->samples[i]);
    }
    free(profile->samples);
}
