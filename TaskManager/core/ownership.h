/* When bytes go back to the host: once waits have covered every task that declared them. Only managers
 * with devices need this. Each call needs the scope's lock. */
#ifndef CORE_OWNERSHIP_H
#define CORE_OWNERSHIP_H

#include "core/worker.h"

/* Remembers an edge, even from a task that has ended. False if memory runs out. */
bool ownership_note_edge(struct worker *self, struct ce_task *predecessor, struct ce_task *task);

/* For a task that is about to be retired: no wait could find it again, so the next one covers it. */
void ownership_cover_for_later(struct scope *scope, struct ce_task *task);

/* Covers `task`, which may be NULL, and its predecessors, and returns what no other task has declared. */
ce_status ownership_return(TaskManager *tm, struct scope *scope, struct ce_task *task);

#endif
