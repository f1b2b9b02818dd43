#ifndef CORE_WINDOW_H
#define CORE_WINDOW_H

#include "core/worker.h"

/* Sweeps the scope and, while its window of pending tasks is full, helps to run them. */
void window_relieve(struct worker *self, struct scope *scope);

#endif
