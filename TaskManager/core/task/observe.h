/* What a trace says of tasks. Callers first check that their thread has a lane, so that a run without a trace
 * pays one branch. */
#ifndef CORE_TASK_OBSERVE_H
#define CORE_TASK_OBSERVE_H

#include "core/task/records.h"
#include "trace/trace.h"

/* Before the task is admitted. `parent` is NULL at the top level. A task at `own_seat` was not placed there
 * by the program. */
void observe_spawn(struct lane *lane, struct ce_task *task, struct ce_task *parent, int own_seat);
void observe_edge(struct lane *lane, HTask predecessor, struct ce_task *task);
void observe_steal(struct lane *lane, struct ce_task *task, const struct lane *victim);

/* These record a slice from `started`, in ticks, until now. */
void observe_body(struct lane *lane, struct ce_task *task, uint64_t started, int64_t indices);
void observe_post(struct lane *lane, struct ce_task *task, uint64_t started);
/* `awaited` may be empty. */
void observe_wait(struct lane *lane, struct ce_task *parent, const char *name, HTask awaited,
                  uint64_t started);

/* These two take a lane that may be NULL. */

static inline uint64_t observe_start(const struct lane *lane) {
    return UNLIKELY(lane) ? clock_ticks_in_order() : 0;
}

/* Names the task, or none, for which the thread is about to move bytes or queue kernels. */
void observe_subject(const struct lane *lane, struct ce_task *task);

/* Writes the trace, once every thread has stopped. It leaves the records unfit for use. */
ce_status observe_write(struct trace *trace, struct records *records, struct json_heading heading);

#endif
