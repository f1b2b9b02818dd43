/* A failure keeps its tasks in their scope until a wait has reported it, so that later dependants are
 * skipped. When they are too many, one ended join takes the place of the oldest, and has all their failures.
 */
#ifndef CORE_TOMBSTONE_H
#define CORE_TOMBSTONE_H

#include "core/worker.h"

/* These need the scope's lock. */

/* For a scope that has just been swept, and has kept `ended` tasks for their failures. */
void tombstone_bury_excess(struct worker *self, struct scope *scope, size_t ended);

/* The scope's tombstone while no wait has reported it; or else NULL. */
struct ce_task *tombstone_of(TaskManager *tm, const struct scope *scope);

#endif
