/* Which memories hold a valid copy of which bytes. Bytes that it does not list are valid on the host alone.
 * Any thread may call these; each sets ce_error if it fails. */
#ifndef CORE_DIRECTORY_H
#define CORE_DIRECTORY_H

#include "core/costs.h"
#include "core/piece.h"

/* The other memories are numbered from 1: a manager's devices, or else its ranks. */
enum { ALL_MEMORIES = -2, NO_MEMORY = -1, HOST_MEMORY = 0 };

/* It times its downloads into `costs`, which may be NULL. NULL if memory runs out. */
struct directory *directory_open(const struct machine *machine, struct costs *costs);
void directory_close(struct directory *directory);

/* Makes the host's copy valid and, for CE_READ_WRITE, the only one. */
ce_status directory_bring_home(struct directory *directory, struct range range, ce_access access);

/* The same in two steps, so that many ranges can be on their way from other ranks at once. */
ce_status directory_send_home(struct directory *directory, struct range range, ce_access access);
void directory_await_arrivals(struct directory *directory);

/* Lets other ranks free the memory of a range that is the host's alone. */
void directory_forget(struct directory *directory, struct range range);

/* Declares that no copy is valid, so that nothing is moved until a task has written. */
ce_status directory_discard(struct directory *directory, struct range range);

/* Readies one list of a task that is about to run on a CPU. */
ce_status directory_prepare_host(struct directory *directory, struct ce_task *task, int list,
                                 struct piece piece);

struct preparation {
    struct piece piece;
    bool is_alone; /* the device's queue is empty, so its memory may be rearranged */
    bool is_early; /* the task may yet be skipped, so its outputs must survive directory_take_back */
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

/* Readies a task for device number `device`, whose own thread calls this, and fills in each entry's
 * location. They hold until its next call. */
ce_status directory_prepare_device(struct directory *directory, int device, struct ce_task *task,
                                   struct preparation *preparation, struct device_entry *entries);

/* Follows that once the body is in the queue: the device's copies of the outputs are the only valid ones. */
ce_status directory_commit_device(struct directory *directory, int device, struct ce_task *task,
                                  struct piece piece);

/* For a task that was prepared but has not run: the host's copies of the `replaced` outputs count again. */
void directory_take_back(struct directory *directory, struct ce_task *task, uint64_t replaced);

/* Sends for the bytes that a piece lacks on `rank`, which may be the host, and gives it the outputs. Needs
 * the relay's lock. */
ce_status directory_prepare_rank(struct directory *directory, int rank, struct ce_task *task,
                                 struct piece piece);

/* Likewise sends for a copy of bytes that no task is writing. */
void directory_copy_home(struct directory *directory, struct range range);

/* How many bytes a piece lacks on a rank. */
size_t directory_missing_on_rank(struct directory *directory, int rank, struct ce_task *task,
                                 struct piece piece);

/* The rank that has most of what the task needs. */
int directory_nearest_rank(struct directory *directory, struct ce_task *task);

/* How many bytes of `range` a task in that memory would have to fetch. */
size_t directory_missing_bytes(struct directory *directory, struct range range, int memory);

/* A hint: whether no device holds anything. */
bool directory_is_all_home(const struct directory *directory);

/* Fills in the transfers. */
void directory_read_stats(struct directory *directory, ce_stats *stats);

#endif
