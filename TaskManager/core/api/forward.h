/* Brings the tasks that a wait needs ahead of the others: those that are ready leave the policy, and are set
 * aside, where workers look first. So are those that become ready later, unless the policy lets a worker run
 * its own successors first anyway. Each call needs the lock of the caller's scope, which has the pending task
 * `awaited`. */
#ifndef CORE_API_FORWARD_H
#define CORE_API_FORWARD_H

#include "core/api/manager.h"

/* It looks at every task in the scope. False if a later call would gain little. */
bool forward(struct worker *self, struct ce_task *awaited);

/* The same, unless that would cost more than a few looks for each spawn. It reads no clock, so a run without
 * workers keeps the same order every time. */
void forward_if_affordable(struct worker *self, struct ce_task *awaited);

#endif
