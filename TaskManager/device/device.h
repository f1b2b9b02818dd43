/* What a backend gives the device layer: something with a memory of its own, and streams that each run in
 * order. The layer makes it an executor and a memory, and gives it a thread. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include "containers/rectangle.h"
#include "core/api/backend.h"

enum { MAX_DEVICES = 8, MAX_MARKS = 32 };

/* Only stream 0 gets the tasks that need temporary storage. A device should let the urgent ones go first. */
enum {
    FIRST_URGENT_STREAM = 8,
    MAX_TASK_STREAMS = 12,
    UPLOAD_STREAM = MAX_TASK_STREAMS,
    DOWNLOAD_STREAM,
    STREAMS
};

static inline bool stream_is_urgent(int stream) {
    return stream >= FIRST_URGENT_STREAM && stream < MAX_TASK_STREAMS;
}

enum device_lane {
    UPLOAD_LANE,
    DOWNLOAD_LANE,
    BUILD_LANE,
    FIRST_LAUNCH_LANE,
    KERNEL_LANE, /* of stream 0; those of the others follow */
    DEVICE_LANES = KERNEL_LANE + MAX_TASK_STREAMS
};

/* How far a device's `run` got, which matters if it fails. */
struct attempt {
    bool has_begun;   /* some of the body is in the queue, so the task cannot start again */
    bool is_refused;  /* the device cannot run it, however much memory is free */
    bool is_declined; /* by its native version, which has queued nothing */
    bool cannot_fail; /* the body certainly leaves its stream's outcome alone */
    bool is_packed;   /* it has too many entries for a kernel's arguments, and so cannot be captured */
    bool has_status;  /* it may fail in a way that does not halt the kernels behind it */
};

struct device;

/* For a device that can keep the commands of some `run`s in stream 0, and queue them all again at less cost.
 */
struct captor {
    /* From now on `run` keeps its commands, and queues nothing. With `may_fail`, they halt behind a failure,
     * and the mark after a replay tells of theirs. False if it cannot. */
    bool (*begin)(struct device *device, bool may_fail);
    /* Returns the capture if that `is_wanted`; or NULL. */
    void *(*end)(struct device *device, bool is_wanted);
    /* False, with nothing queued, if it cannot; as when a storage or a kernel of the capture has gone. */
    bool (*replay)(struct device *device, void *capture);
    /* Any thread, even while it is queued. */
    void (*drop)(struct device *device, void *capture);
};

/* Calls come from the device's thread unless they say otherwise, take effect in the order of `stream`
 * without waiting for that, and set ce_error if they fail. */
struct device {
    const char *name;
    bool is_cpu;          /* it takes its time from the host's CPUs */
    bool shares_storages; /* a stream may write a storage while others use other bytes of it, unlike in OpenCL
                           */
    atomic_bool is_lost;  /* its memory cannot be trusted, so `run` and `download` fail; any thread sets it */
    size_t max_group_items, max_local_bytes;
    size_t memory_bytes, max_storage_bytes;
    struct lane *lanes[DEVICE_LANES]; /* the layer sets these, for the device's own times in a trace */
    /* The layer sets these before the calls: the second for `download`, and the first for all others. */
    int stream, download_stream;
    struct streams *streams; /* the layer's record of them */
    /* Spent on building kernels so far; a part of that in which no other thread ran; and when the last build
     * ended. */
    _Atomic int64_t build_ns, lone_build_ns, built_at_ns;

    /* Any thread. The version of a task that it would run, or NULL. */
    const ce_definition *(*version_of)(const ce_definition *definition);
    ce_status (*allocate)(struct device *device, size_t bytes, void **storage);
    void (*release)(struct device *device, void *storage);
    /* These three touch nothing between the rows. `from` must stay until a later mark ends. */
    ce_status (*upload)(struct device *device, struct location to, const void *from,
                        struct rectangle rectangle);
    /* Any one thread at a time, for bytes that no queued task writes. It has ended when it returns. */
    ce_status (*download)(struct device *device, void *to, struct location from, struct rectangle rectangle);
    ce_status (*copy)(struct device *device, struct location to, struct location from,
                      struct rectangle rectangle);
    /* After a body has failed, those of other tickets in its stream do nothing until `restart`. */
    ce_status (*run)(struct device *device, const struct task_call *call);
    /* Queues the stream's mark number `mark`, below MAX_MARKS. If that fails, `poll` says so. */
    void (*mark)(struct device *device, int mark);
    /* Once *has_ended, `outcome` has the first failure before the mark. */
    ce_status (*poll)(struct device *device, int mark, bool *has_ended, struct outcome *outcome);
    /* Waits for the whole stream, forgets its marks and any failure, and frees the memory that it had set
     * aside. If that fails, `run` and `mark` try again first. */
    ce_status (*restart)(struct device *device);
    /* Without these two, it has stream 0 alone. With them it starts with that and the two for transfers. The
     * first adds one for tasks, if it can. The second makes later commands wait for a mark of
     * another stream, which `poll` has not yet seen to end. */
    bool (*add_stream)(struct device *device, int stream);
    ce_status (*follow)(struct device *device, int stream, int mark);
    /* May be NULL. Follows a `poll` that has seen an end, and `restart`. */
    void (*after_batch)(struct device *device);
    /* May be NULL. Does a few microseconds of what can wait, while the driver has nothing to do; false if
     * nothing is left. */
    bool (*catch_up)(struct device *device);
    /* Any thread; both may be NULL. Host memory that it moves faster, or NULL; and whether it freed such
     * memory. */
    void *(*allocate_pinned)(struct device *device, size_t bytes);
    bool (*free_pinned)(struct device *device, void *address);
    const struct captor *captor; /* may be NULL */
    /* Last, from the thread that closes the manager. */
    void (*close)(struct device *device);
};

/* For the `run` of a device whose storage is memory that its thread can address. Runs the C body there, to
 * its end. A failure goes straight to the task, so `poll` has none to tell of. */
void device_run_c_body(const struct task_call *call);

#endif
