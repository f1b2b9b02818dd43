/* What the core puts in a trace. Callers first check that the worker has a lane, so that a run without a
 * trace pays one branch. */
#ifndef CORE_OBSERVE_H
#define CORE_OBSERVE_H

#include "core/worker.h"
#include "trace/trace.h"

/* Starts the manager's trace. */
ce_status observe_open(TaskManager *tm, const char *path);

/* Each of these is false if memory runs out. */
bool observe_add_worker(struct worker *worker);
bool observe_add_device(struct trace *trace, struct device *device, int number);

/* Before the task is admitted. */
void observe_spawn(const struct scope *scope, struct ce_task *task);
void observe_edge(struct lane *lane, HTask predecessor, struct ce_task *task);
void observe_steal(const struct worker *self, struct job *job, int victim_seat);

/* These record a slice from `started`, in ticks, until now. */
void observe_body(struct lane *lane, struct ce_task *task, uint64_t started, int64_t indices);
void observe_post(struct lane *lane, struct ce_task *task, uint64_t started);
/* `awaited` may be empty. */
void observe_wait(const struct worker *self, const char *name, HTask awaited, uint64_t started);

static inline uint64_t observe_start(const struct worker *self) {
    return UNLIKELY(self->lane) ? clock_ticks() : 0;
}

/* On another rank, a task has the id that it has on rank 0. */
static inline HTask observed_handle(struct ce_task *task) {
    bool is_guest =
        task->details && task->details->options.is_relayed && task->details->devices.errand.ticket.slot;
    return is_guest ? task->details->devices.errand.ticket : task_handle(task);
}

/* Names the task, or none, for which the thread is about to move bytes or queue kernels. */
static inline void observe_subject(const struct worker *self, struct ce_task *task) {
    if (UNLIKELY(self->lane))
        trace_subject = task ? observed_handle(task) : (HTask){0};
}

/* Once every thread has stopped. It leaves the tasks' records unfit for use. */
ce_status observe_write(TaskManager *tm);

#endif
