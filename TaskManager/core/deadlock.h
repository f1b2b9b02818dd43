#ifndef CORE_DEADLOCK_H
#define CORE_DEADLOCK_H

#include "core/worker.h"

/* Fails what can never run: the tasks of a cycle, and each task that holds `awaited` back and that the
 * calling thread has created but not spawned. Needs the scope's lock. True if it found any. */
bool deadlock_resolve(struct worker *self, struct scope *scope, const struct ce_task *awaited);

#endif
