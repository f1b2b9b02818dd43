/* A device's memory. Its storage mirrors ranges of host addresses, so that entries which overlap on the host
 * do so there. Only the device's own thread changes the layout, and only between two tasks. */
#ifndef DEVICE_STORAGE_H
#define DEVICE_STORAGE_H

#include "device/device.h"

struct storage {
    struct carrier carrier;
    struct memory memory;
    struct device *device;
    struct directory *directory;
    struct costs *costs;
    /* The carrier's lock. It is also held to move or evict what a download might read. */
    pthread_mutex_t downloading;
    _Atomic uint64_t copies[2], copied_bytes[2]; /* to the device, and to the host */

    /* The directory's lock guards the rest. */
    struct range_map mappings;
    size_t mapped_bytes;
    size_t collect_at_bytes, collect_at_count;
    uint64_t uses; /* the number of the task being prepared */
    bool is_evicting;
    struct preparation *preparation; /* of that task */
};

struct preparation {
    struct piece piece;
    bool is_alone; /* the device's queue is empty, so its memory may be rearranged */
    bool is_early; /* the task may yet be skipped, so its outputs must survive storage_take_back */
    bool evicts;   /* the device has reported a shortage, so it gives up all that it holds first */
    void (*before_upload)(void *context); /* may be NULL */
    void *context;

    /* The results. */
    bool must_wait;    /* nothing was done: it takes `is_alone` */
    bool is_too_large; /* it does not fit even with the device to itself */
    struct attempt attempt;
    uint64_t replaced; /* a bit for each output that was valid on the host alone, and was not uploaded */
    size_t uploaded;
    int64_t first_upload_ns;
};

/* For a zeroed struct. The caller then gives it the directory and the costs. */
void storage_open(struct storage *storage, struct device *device);
void storage_close(struct storage *storage);

/* These set ce_error if they fail. */

/* Gives a piece room and its bytes, and fills in the entries' locations. They hold until the next call. */
ce_status storage_prepare(struct storage *storage, struct ce_task *task, struct preparation *preparation,
                          struct call_entry *entries);

/* Follows that once the body is in the queue: the device's copies of the outputs are the only valid ones. */
ce_status storage_commit(struct storage *storage, struct ce_task *task, struct piece piece);

/* For a task that was committed but has not run: the host's copies of the `replaced` outputs count again. */
ce_status storage_take_back(struct storage *storage, struct ce_task *task, uint64_t replaced);

#endif
