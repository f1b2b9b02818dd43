/* The loop of every thread: run jobs, look for more, sleep. */
#ifndef CORE_CPU_SERVE_H
#define CORE_CPU_SERVE_H

#include "core/cpu/worker.h"

struct goal {
    HTask task;          /* serve until it has ended; with no task, until the manager stops */
    struct scope *scope; /* the task's */
    bool runs_unrelated; /* false if a long task that the goal does not need must not delay the return */
    bool is_retry;       /* an earlier call gave up, so spinning is no use */
    int64_t patience_ns; /* give up after sleeping this long; 0 for never */
    int64_t deadline_ns; /* give up when clock_ns reaches this; 0 for never */
    bool leaves_work;    /* to other threads, even in a host task */
    /* The rest is for `serve` itself. */
    int64_t slept_ns;
    uint64_t seen_aside;
    int64_t pause_ns; /* before it steals again */
};

/* False if it gave up. */
bool serve(struct worker *self, struct goal *goal);

/* The loop of an SPE's thread. */
void serve_as_spe(struct worker *self);

#endif
