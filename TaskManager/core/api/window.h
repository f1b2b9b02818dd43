#ifndef CORE_API_WINDOW_H
#define CORE_API_WINDOW_H

#include "core/cpu/worker.h"

/* Sweeps the worker's scope and, while its window of pending tasks is full, helps to run them. */
void window_relieve(struct worker *self);

#endif
