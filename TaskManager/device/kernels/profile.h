/* Puts a device's commands in the trace, with the times that its driver gives them. */
#ifndef DEVICE_KERNELS_PROFILE_H
#define DEVICE_KERNELS_PROFILE_H

#include "device/device.h"
#include "os/lock.h"
#include "trace/trace.h"

/* What a trace says of a command. */
struct command_note {
    enum device_lane lane;
    enum event_kind kind; /* EVENT_TASK or EVENT_TRANSFER */
    const char *name;
    uint64_t amount; /* groups, or bytes */
    HTask subject;
    bool may_compile; /* it is a kernel's first launch in its shape */
    void *opening;    /* for many commands: an event before them, which the profile takes over; or NULL */
};

static inline struct command_note transfer_note(bool is_upload, size_t bytes) {
    return (struct command_note){is_upload ? UPLOAD_LANE : DOWNLOAD_LANE, EVENT_TRANSFER,
                                 is_upload ? "upload" : "download", bytes, .subject = trace_subject};
}

static inline enum device_lane kernel_lane_of(const struct device *device) {
    return (enum device_lane)(KERNEL_LANE + device->stream);
}

static inline struct command_note copy_note(const struct device *device, size_t bytes) {
    return (struct command_note){kernel_lane_of(device), EVENT_TRANSFER, "copy", bytes,
                                 .subject = trace_subject};
}

struct command_note launch_note(const struct device *device, const struct task_call *call);

struct sample {
    void *event; /* the backend's */
    struct command_note note;
    int64_t queued_by_ns;
    int64_t not_before_ns; /* the time around a native version's call includes its library's build */
};

/* By a clock of the device's. */
struct command_times {
    int64_t queued, started, ended;
};

enum reading_of_times { TIMES_READ, TIMES_PENDING, TIMES_UNREADABLE, COMMAND_FAILED };

/* The backend sets the first three, which are called under the lock. */
struct profile {
    struct device *device;
    enum reading_of_times (*read)(struct device *device, const struct sample *sample,
                                  struct command_times *times);
    void (*release)(struct device *device, void *event);
    struct lock lock;
    struct sample *samples; /* from `first` on: the commands that have not been recorded */
    size_t first, count, capacity;
    int64_t lead_ns, bounded_at_ns; /* how far the host's clock is ahead of the device's, and since when */
    int64_t free_at_ns[DEVICE_LANES];
};

static inline bool device_is_traced(const struct device *device) {
    return device->lanes[KERNEL_LANE];
}

/* Any thread may call the next three. This is for a traced device, follows the command's call at once, and
 * takes the event over; without one, the trace is spoilt. */
void profile_add(struct profile *profile, void *event, struct command_note note);

/* Records the oldest command, and is false if that has not ended. It takes about as long as queuing one, so a
 * thread that has more to queue records only those that are overdue. */
bool profile_collect_oldest(struct profile *profile);
void profile_collect_overdue(struct profile *profile);

void profile_close(struct profile *profile);

#endif
