#ifndef CORE_API_WINDOW_H
#define CORE_API_WINDOW_H

#include "core/cpu/worker.h"

/* Sweeps the worker's scope and, while its window of pending tasks is full, helps to run them. */
void window_relieve(struct worker *self);

/* Helps until the milestone ends. False if there is none, if nothing can run, or if nothing has started for
 * `patience_ns`. */
bool window_await(struct worker *self, HTask milestone, int64_t patience_ns);

#endif
