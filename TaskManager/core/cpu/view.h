/* One CPU thread's view of a task with details: its slices, private reductions and local memory. */
#ifndef CORE_CPU_VIEW_H
#define CORE_CPU_VIEW_H

#include "core/cpu/worker.h"

struct view {
    struct ce_task *task;
    const ce_definition *definition;  /* the version that it runs */
    const struct call_entry *located; /* NULL if the entries are at their host addresses */
    ce_call_ call;
    struct workspace workspace;
    ce_buffer_ *origins; /* each entry's start for this thread: the inputs, then the outputs */
    ce_buffer_ *buffers; /* the same, moved to the current row if there are slices */
    bool has_private_copies;
    struct lock *merging;
    int64_t block_units; /* see reduction_block_units */
    double *totals;      /* for each float of those copies, its blocks so far */
    uint64_t started;    /* for a trace */
    int64_t units_run;
};

/* False, with the task failed, if memory runs out. A thread that shares the task with others gives the lock
 * for its reductions. */
bool view_open(struct view *view, struct worker *self, struct ce_task *task, struct lock *merging);

/* For a thread that stands in for a device, whose storage is memory that it can address. */
bool view_open_located(struct view *view, struct worker *self, struct ce_task *task,
                       const struct task_call *call);

/* Runs the units (see task_units) from `first` up to `end`, counted along x, then y, then z. False if one
 * fails. */
bool view_run(struct view *view, struct worker *self, int64_t first, int64_t end);

/* Merges the private copies into the outputs. */
void view_close(struct view *view, struct worker *self);

#endif
