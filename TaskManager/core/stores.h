/* Emulated local stores, one for each CPU seat. The `cell` backend runs its tasks in them, and so does any
 * backend for a task that drives the DMA engine. spu/ implements this. */
#ifndef CORE_STORES_H
#define CORE_STORES_H

#include "core/backend.h"

/* It maps no store until one is used. NULL if memory runs out. */
struct stores *stores_open(TaskManager *tm, size_t store_bytes, bool checks);
void stores_close(struct stores *stores);

/* A share of a task. An entry's location is its host address, as an offset without a storage. */
struct store_call {
    struct device_call task;
    ce_loop_ *loop;
    int stride;                     /* the one that the body's loop could assume in host memory */
    unsigned shared_axes;           /* a bit for each axis along which groups share an output slice */
    struct worker *worker;          /* the calling thread's */
    const struct ce_task *by_items; /* the task, if items_run must run it in place of the loop */
};

/* Runs units `first` up to `end` on the calling thread. A unit is all the groups that
 * differ only along shared axes. Sets ce_error if it fails; a body's own failure is in the outcome. */
ce_status stores_run(struct stores *stores, const struct store_call *call, int64_t first, int64_t end,
                     struct outcome *outcome);

/* Fills in the DMA counts. */
void stores_read_stats(const struct stores *stores, ce_stats *stats);

#endif
