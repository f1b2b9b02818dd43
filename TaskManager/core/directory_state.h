/* What directory.c, which tracks validity, shares with upload.c and with storage.c, which lays out devices.
 * Each call needs the directory's mutex. */
#ifndef CORE_DIRECTORY_STATE_H
#define CORE_DIRECTORY_STATE_H

#include "core/directory.h"

#include <pthread.h>

/* Bytes with the same valid copies. One that is valid on a device lies within one mapping there. */
struct segment {
    struct range range;
    int source; /* the memory that they were written in, which still has them; or NO_MEMORY */
    bool host_is_stale;
    uint64_t holders[]; /* a bit for each memory but the host's */
};

static inline bool segment_is_in(const struct segment *segment, int memory) {
    return segment->holders[memory / 64] >> memory % 64 & 1;
}

static inline void segment_add_holder(struct segment *segment, int memory) {
    segment->holders[memory / 64] |= UINT64_C(1) << memory % 64;
}

/* Whether a task in that memory would have to fetch the bytes. */
static inline bool segment_is_missing_from(const struct segment *segment, int memory) {
    return segment->source != NO_MEMORY &&
           (memory == HOST_MEMORY ? segment->host_is_stale : !segment_is_in(segment, memory));
}

/* Device storage that mirrors a range of host addresses, so that overlapping entries overlap there too. */
struct mapping {
    struct range range;
    void *storage;
    uint64_t last_use;
    bool has_grown;        /* from smaller ones that held valid bytes */
    bool was_needed_whole; /* or most of it, since it was last found empty */
};

struct memory {
    struct device *device;
    int number;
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
    struct cluster *cluster; /* NULL without ranks */
    struct range_map segments;
    ce_stats transfers;
    size_t holder_words;
    int memory_count;
    struct memory memories[MAX_DEVICES];
};

/* Writes back all that only this memory holds, and leaves nothing valid in it. */
ce_status directory_evict(struct directory *directory, struct memory *memory);

/* The first segment in *rest, clipped to it, which it takes off *rest; or NULL. */
struct segment *directory_next(struct directory *directory, struct range *rest, struct range *clipped);

/* range_map_piece, with a shortcut for a range that is one segment. */
static inline struct segment *directory_piece(struct directory *directory, struct range range) {
    struct segment *segment = range_map_recall(&directory->segments, range);
    return segment ? segment : range_map_piece(&directory->segments, range);
}

/* Makes the host's copy valid, except where the memory `spared` has one. Drops the mutex meanwhile. */
ce_status directory_download(struct directory *directory, struct range range, int spared);

/* Makes the copy in `memory`, which is not the host's, the only valid one. */
ce_status directory_assign(struct directory *directory, struct range range, int memory);

/* Calls the host's copy valid, and forgets the one in `dropped`: a memory, NO_MEMORY or ALL_MEMORIES. */
ce_status directory_validate_host(struct directory *directory, struct range rest, int dropped);

size_t directory_count_missing(struct directory *directory, struct range range, int memory);

static inline bool needs_old_bytes(struct ce_task *task, int list, uint32_t i) {
    return list == INPUTS || (i >= task_flip_count(task) && !task_mode(task, i).replaces_all);
}

/* For ranks: starts what directory_download does, and then does directory_validate_host. It takes the mutex
 * itself. */
ce_status transfer_home(struct directory *directory, struct range range, int dropped, bool needs_bytes);

void directory_unlock(struct directory *directory);

/* Gives each of the task's entries storage, evicting other bytes if it must. */
ce_status storage_map_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                           struct preparation *preparation);

/* Where a mapped range starts. */
struct location storage_locate(struct memory *memory, struct range range);

void storage_close(struct memory *memory);

#endif
