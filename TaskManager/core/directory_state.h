/* What directory.c, which tracks validity, shares with storage.c, which lays out the devices' memories.
 * Each call needs the directory's mutex. */
#ifndef CORE_DIRECTORY_STATE_H
#define CORE_DIRECTORY_STATE_H

#include "core/task.h"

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
    struct range_map segments;
    ce_stats transfers;
    int memory_count;
    struct memory memories[MAX_DEVICES];
};

/* Writes back all that only this memory holds, and leaves nothing valid in it. */
ce_status directory_evict(struct directory *directory, struct memory *memory);

/* Gives each of the task's entries storage, evicting other bytes if it must. */
ce_status storage_map_task(struct directory *directory, struct memory *memory, struct ce_task *task);

/* Where a mapped range starts. */
struct location storage_locate(struct memory *memory, struct range range);

void storage_close(struct memory *memory);

#endif
