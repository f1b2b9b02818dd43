/* Cancelling gives pending tasks a failure, so they are skipped like the dependants of any other. Only a
 * scope's owner may do that, so descendants find out for themselves: see worker_is_cancelled. */
#ifndef CORE_API_CANCEL_H
#define CORE_API_CANCEL_H

#include "core/api/manager.h"

/* Makes every worker look before it starts a task, a fork or a join. Call it after the cause is in place,
 * from a task or with the top level's lock. */
void cancel_announce(struct crew *crew);

/* Ends that. Needs the top level's lock, and that scope without tasks. */
void cancel_forget(struct crew *crew);

/* For a host task that waits. Other executors do not look, so if it is cancelled, this cancels its children.
 */
void cancel_children_if_due(struct worker *self);

/* For a host task's wait for all, which has found `status`: reports a ce_cancel_all there, and ends it. */
ce_status cancel_report_stop(struct worker *self, ce_status status);

#endif
