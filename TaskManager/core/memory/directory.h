/* Which memories hold a valid copy of which bytes, and the one protocol that moves them: among the host,
 * devices and ranks alike. Bytes that it does not list are valid on the host alone.
 *
 * A copy counts as valid from the moment that it has been started. Its receiver waits for it: an executor in
 * its own way, and the host in directory_await. */
#ifndef CORE_MEMORY_DIRECTORY_H
#define CORE_MEMORY_DIRECTORY_H

#include "core/task/access.h"
#include "tuning.h"

#include <pthread.h>

enum { NO_MEMORY = -1, HOST_MEMORY = 0 };

/* The host's is HOST_MEMORY, and has no carrier. A thread that holds a carrier's lock names the host by a
 * struct of its own, with that carrier. */
struct memory {
    int number;
    struct carrier *carrier;
    int index; /* among its carrier's */
};

/* Moves bytes between the host and some memories, and among those. Only `copy` is required. */
struct carrier {
    /* Starts a copy, and sets ce_error if it fails. It has the directory's lock, which it may drop meanwhile.
     * A copy into one of its memories is asked for only by that memory's executor. */
    ce_status (*copy)(struct carrier *carrier, struct memory *to, struct memory *from, struct range range);
    /* Held for a copy to the host, and taken before the directory's lock. */
    void (*lock)(struct carrier *carrier);
    void (*unlock)(struct carrier *carrier);
    /* Waits for the copies to the host so far. */
    void (*fence)(struct carrier *carrier);
    /* The host has freed these bytes. */
    void (*forget)(struct carrier *carrier, struct range range);
    /* Its memories may have stale bytes that the directory calls valid, so it must fail from now on. */
    void (*distrust)(struct carrier *carrier);
    /* Host memory that it moves faster, or NULL; and whether it freed such memory. */
    void *(*allocate_host)(struct carrier *carrier, size_t bytes);
    bool (*free_host)(struct carrier *carrier, void *address);

    int64_t latency_ns, bytes_per_ns; /* a guess, for until copies have been timed */
    struct carrier *next;             /* the directory's */
};

struct directory {
    atomic_bool is_in_use; /* it lists something */
    struct memory host;
    /* By number, once there is a second. */
    struct listing {
        struct memory *memory;
        struct range_map complete; /* ranges of many segments that are known to be all valid there */
    } * memories;
    size_t memory_count, memory_capacity;
    struct carrier *carriers;

    _Alignas(FALSE_SHARING_BYTES) pthread_mutex_t mutex;
    struct range_map segments;
    size_t complete_count; /* of all the memories' `complete` ranges */
    uint64_t losses;       /* how often a copy has stopped being valid */
};

/* For a zeroed struct. */
void directory_open(struct directory *directory);
void directory_close(struct directory *directory);

/* Before any other call. It numbers `memory`, which has its carrier. False if memory runs out. */
bool directory_add(struct directory *directory, struct memory *memory);

/* A hint: whether no other memory holds anything. */
static inline bool directory_is_all_home(const struct directory *directory) {
    return !atomic_load_explicit(&directory->is_in_use, memory_order_acquire);
}

/* Any thread may call these, without the lock. Those that can fail set ce_error. */

/* Starts to make the host's copy valid and, for CE_READ_WRITE, the only one. The host may then change or free
 * the bytes whatever the result, so even after a failure no other copy is used again. */
ce_status directory_send_home(struct directory *directory, struct range range, ce_access access);

/* Waits for all that is on its way to the host. */
void directory_await(struct directory *directory);

/* Declares that no copy is valid, so that nothing is moved until a task has written. */
ce_status directory_discard(struct directory *directory, struct range range);

/* For bytes that are the host's alone, and that it frees. */
void directory_forget(struct directory *directory, struct range range);

/* directory_fetch_task and directory_assign_task in one. */
ce_status directory_prepare(struct directory *directory, struct memory *memory, struct ce_task *task,
                            struct piece piece);

/* These two are estimates, which look at few segments. The second gives the memory of `carrier`, or else the
 * host's, that has most of what the task needs. */
size_t directory_missing_bytes(struct directory *directory, struct memory *memory, struct range range);
struct memory *directory_nearest(struct directory *directory, const struct carrier *carrier,
                                 struct ce_task *task);

/* A piece in another memory has a copy of its own of a reduction, and the host has the real one. */
static inline bool directory_moves(const struct memory *memory, struct access access, struct piece piece) {
    return !access.mode.reduction || piece.end == 0 || memory->number == HOST_MEMORY;
}

/* The rest is for executors, and needs the lock. */

void directory_lock(struct directory *directory);
void directory_unlock(struct directory *directory);

/* Starts copies of the old bytes that a piece lacks in `memory`. It may drop the lock meanwhile. */
ce_status directory_fetch_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                               struct piece piece);

/* Make the copy in `memory` the only valid one: of a range, and of a piece's outputs. */
ce_status directory_assign(struct directory *directory, struct memory *memory, struct range range);
ce_status directory_assign_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                                struct piece piece);

/* Copies home what has been written in the memories of `carrier`, whose lock the caller has. With `evicted`,
 * one of them, it leaves nothing valid there. */
ce_status directory_write_back(struct directory *directory, struct carrier *carrier, struct range range,
                               struct memory *evicted);

/* The first run within `range` that is valid in `memory`, which is not the host's; empty if there is none. */
struct range directory_next_valid(struct directory *directory, const struct memory *memory,
                                  struct range range);

/* Whether `memory` would have to fetch any of `range`; and whether the directory lists any of it. */
bool directory_lacks(struct directory *directory, struct memory *memory, struct range range);
bool directory_lists(struct directory *directory, struct range range);

#endif
