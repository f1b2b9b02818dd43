/* Which memories hold a valid copy of which bytes, and the one protocol that moves them: among the host,
 * devices and ranks alike. Bytes that it does not list are valid on the host alone.
 *
 * A copy counts as valid from the moment that it has been started. Its receiver waits for it: an executor in
 * its own way, and the host in directory_await. */
#ifndef CORE_MEMORY_DIRECTORY_H
#define CORE_MEMORY_DIRECTORY_H

#include "core/memory/copies.h"
#include "core/memory/repeats.h"
#include "core/task/access.h"
#include "tuning.h"

#include <pthread.h>

/* A few scalars: a residual, a flag or a count. */
enum { MAX_SMALL_RESULT_BYTES = 1024 };

/* Moves bytes between the host and some memories, and among those. Only `copy` is required. */
struct carrier {
    /* Starts a copy, and sets ce_error if it fails. It has the directory's lock, which it may drop meanwhile.
     * A copy into one of its memories is asked for only by that memory's executor. */
    ce_status (*copy)(struct carrier *carrier, struct memory *to, struct memory *from,
                      const struct footprint *footprint);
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

    /* The rest is the directory's. */
    struct carrier *next;
    struct footprint early;   /* what directory_return_early is copying; it has no bytes otherwise */
    atomic_bool is_overtaken; /* some of that has been written since, so `fence` must wait for the copy */
};

struct directory {
    atomic_bool is_in_use; /* it lists something */
    /* A wait has returned a small result while later tasks were pending, as a test of convergence does. */
    atomic_bool awaits_small_results;
    bool notes_repeats; /* only where the addresses are real */
    struct memory host;
    /* By number, once there is a second. */
    struct listing {
        struct memory *memory;
        struct range_map complete;    /* ranges of many segments that are known to be all valid there */
        struct footprint_map history; /* for the repeats */
    } * memories;
    size_t memory_count, memory_capacity;
    struct carrier *carriers;

    _Alignas(FALSE_SHARING_BYTES) pthread_mutex_t mutex;
    struct footprint_map segments; /* of struct validity */
    struct validity *draft;
    /* Scratch that the host may give up, a range for each allocation. Only a team's tasks have used it there.
     */
    struct range_map spare;
    size_t complete_count; /* of all the memories' `complete` ranges */
    uint64_t losses;       /* how often a copy has stopped being valid */
    struct repeats repeats;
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

static inline bool directory_awaits_small_results(const struct directory *directory) {
    return atomic_load_explicit(&directory->awaits_small_results, memory_order_relaxed);
}

/* Any thread may call these, without the lock. Those that can fail set ce_error. */

/* Starts to make the host's copy valid and, for CE_READ_WRITE, the only one. The host may then change or free
 * the bytes whatever the result, so even after a failure no other copy is used again. */
ce_status directory_send_home(struct directory *directory, struct footprint footprint, ce_access access);
/* The same for bytes that ce_keep would have left where they are. */
ce_status directory_give_back(struct directory *directory, struct footprint footprint, ce_access access);

/* Waits for all that is on its way to the host. */
void directory_await(struct directory *directory);

/* Declares that no copy is valid, so that nothing is moved until a task has written. */
ce_status directory_discard(struct directory *directory, struct footprint footprint);

/* For bytes that are the host's alone, and that it frees. */
void directory_forget(struct directory *directory, struct range range);

struct repeats directory_repeats(struct directory *directory);

/* directory_fetch_task and directory_assign_task in one. */
ce_status directory_prepare(struct directory *directory, struct memory *memory, struct ce_task *task,
                            struct piece piece);

/* These two are estimates, which look at few segments. The second gives the memory of `carrier`, or else the
 * host's, that has most of what the task needs. */
size_t directory_missing_bytes(struct directory *directory, struct memory *memory, struct ce_task *task,
                               struct access access);
struct memory *directory_nearest(struct directory *directory, const struct carrier *carrier,
                                 struct ce_task *task);

/* A piece in another memory has a copy of its own of a reduction, and the host has the real one. */
static inline bool directory_moves(const struct memory *memory, struct access access, struct piece piece) {
    return !access.mode.reduction || piece.end == 0 || memory->number == HOST_MEMORY;
}

/* The rest is for executors, and needs the lock. */

void directory_lock(struct directory *directory);
void directory_unlock(struct directory *directory);

/* These two start copies of what `memory` lacks: of a footprint, and of the old bytes of a piece. They may
 * drop the lock meanwhile. */
ce_status directory_fetch(struct directory *directory, struct memory *memory, struct footprint footprint);
ce_status directory_fetch_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                               struct piece piece);

/* Make the copy in `memory` the only valid one: of a footprint, of an access, and of a piece's outputs. With
 * no memory, none is valid. */
ce_status directory_assign(struct directory *directory, struct memory *memory, struct footprint footprint);
ce_status directory_assign_access(struct directory *directory, struct memory *memory, struct ce_task *task,
                                  struct access access);
ce_status directory_assign_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                                struct piece piece);

/* These need the carrier's lock too. The first copies home what has been written in its memories. The second
 * then leaves nothing of the footprint valid in `memory`, and needs that lock only if the host lacks some.
 * The third is the first for bytes that a task may start to write meanwhile, and then it gives up. */
ce_status directory_write_back(struct directory *directory, struct carrier *carrier,
                               struct footprint footprint);
ce_status directory_evict(struct directory *directory, struct memory *memory, struct footprint footprint);
void directory_return_early(struct directory *directory, struct carrier *carrier, struct footprint footprint);

/* For bytes with a valid copy, which their executors will also bring to `memory` by themselves. */
ce_status directory_add_copy(struct directory *directory, struct memory *memory, struct footprint footprint);

/* Calls `take`, until that fails, for the parts of a footprint that are valid in `memory`. */
typedef ce_status footprint_taker(void *context, const struct footprint *part);
ce_status directory_each_held(struct directory *directory, struct memory *memory, struct footprint footprint,
                              footprint_taker *take, void *context);

/* Whether any of the footprint is valid in `memory`; and would have to be fetched there. */
bool directory_holds_any(struct directory *directory, struct memory *memory, struct footprint footprint);
bool directory_lacks(struct directory *directory, struct memory *memory, struct footprint footprint);

/* Makes the pages around the range no longer spare, for a use on the host whose end nobody will report. */
void directory_pin_to_host(struct directory *directory, struct range range);

/* The rest is for the directory's own files. */

/* Some copy of the footprint is about to stop being valid. */
void directory_note_loss(struct directory *directory, const struct footprint *footprint);

/* The record to be set next, as a copy of another. */
struct validity *directory_draft(struct directory *directory, const struct validity *copies);

static inline struct memory *directory_memory(const struct directory *directory, int number) {
    return directory->memories[number].memory;
}

/* Takes off *rest, which starts as the footprint's hull, the next of it that is not known to be complete in
 * `memory`. It has no bytes if there is none. */
struct footprint directory_next_uncertain(struct directory *directory, const struct memory *memory,
                                          const struct footprint *footprint, struct range *rest);

#endif
