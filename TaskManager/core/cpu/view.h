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
    ce_buffer_ *targets; /* in a task that reduces: for each output, the copy that this thread updates */
    int64_t block_units; /* see reduction_block_units */
    double *totals;      /* for each float of those copies, its blocks so far */
    bool has_totals;
    uint64_t started; /* for a trace */
    int64_t units_run;
};

/* False, with the task failed, if memory runs out. */
bool view_open(struct view *view, struct worker *self, struct ce_task *task);

/* The same with the caller's copies, laid out by reduction_copy_bytes. It fills them first if they `are_new`.
 */
bool view_open_on(struct view *view, struct worker *self, struct ce_task *task, char *copies, bool are_new);

/* Fails the task, and yields false. */
bool view_refuse_for_memory(struct ce_task *task);

/* For a thread that stands in for a device, whose storage is memory that it can address. */
bool view_open_located(struct view *view, struct worker *self, struct ce_task *task,
                       const struct task_call *call);

/* Runs the units (see task_units) from `first` up to `end`, counted along x, then y, then z. False if one
 * fails. */
bool view_run(struct view *view, struct worker *self, int64_t first, int64_t end);

void view_close(struct view *view, struct worker *self);

#endif
