/* What a worker does about its forks when it comes to the library. */
#ifndef CORE_API_FORK_H
#define CORE_API_FORK_H

#include "core/api/manager.h"

/* For a host task that is about to wait, and so will not hear the alarm. */
void fork_share_all(struct worker *self);

/* For a host task whose body has returned: fails it if it has left a fork without a join, and waits for
 * those. */
void fork_join_strays(struct worker *self);

#endif
