/* What directory.c, which tracks validity, shares with upload.c and with storage.c, which lays out devices.
 * Each call needs the directory's mutex. */
#ifndef CORE_DIRECTORY_STATE_H
#define CORE_DIRECTORY_STATE_H

#include "core/directory.h"

#include <pthread.h>

/* Bytes with the same valid copies. One that is valid on a device lies within one mapping there. */
struct segment {
    struct range range;
    uint32_t devices; /* a bit for each */
    bool host_is_stale;
};

/* Device storage that mirrors a range of host addresses, so that overlapping entries overlap there too. */
struct mapping {
    struct range range;
    void *storage;
    uint64_t last_use;
};

struct memory {
    struct device *device;
    uint32_t bit;
    struct range_map mappings;
    size_t mapped_bytes;
    size_t collect_at_bytes, collect_at_count;
    uint64_t uses; /* the number of the task being prepared */
};

struct directory {
    pthread_mutex_t mutex;
    /* Held, before the mutex, to download without it, and to move or evict what a download might read. */
    pthread_mutex_t downloading;
    atomic_bool has_segments;
    struct costs *costs;
    struct range_map segments;
    ce_stats transfers;
    int memory_count;
    struct memory memories[MAX_DEVICES];
};

/* Writes back all that only this memory holds, and leaves nothing valid in it. */
ce_status directory_evict(struct directory *directory, struct memory *memory);

/* The first segment in *rest, clipped to it, which it takes off *rest; or NULL. */
struct segment *directory_next(struct directory *directory, struct range *rest, struct range *clipped);

/* Makes the host's copy valid, except where one of the devices of `spared` has one. Drops the mutex
 * meanwhile. */
ce_status directory_download(struct directory *directory, struct range range, uint32_t spared);

/* Makes the copies in `devices` the only valid ones. */
ce_status directory_assign(struct directory *directory, struct range range, uint32_t devices);

void directory_unlock(struct directory *directory);

/* Gives each of the task's entries storage, evicting other bytes if it must. */
ce_status storage_map_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                           struct preparation *preparation);

/* Where a mapped range starts. */
struct location storage_locate(struct memory *memory, struct range range);

void storage_close(struct memory *memory);

#endif
