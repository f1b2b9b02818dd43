#ifndef CORE_DEADLOCK_H
#define CORE_DEADLOCK_H

#include "core/worker.h"

/* Fails what can never run: the tasks of a cycle, and each unspawned task that holds `awaited` back and that
 * nobody is going to spawn. Needs the scope's lock. True if it found any. */
bool deadlock_resolve(struct worker *self, struct scope *scope, const struct ce_task *awaited,
                      int64_t waited_ns);

#endif
