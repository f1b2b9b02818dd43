/* Opens and closes a manager. */
#ifndef CORE_API_LIFETIME_H
#define CORE_API_LIFETIME_H

#include "core/api/manager.h"

/* ce_open, for a backend that opens a manager of its own. The options' backend adds to `machine`. */
ce_status manager_open(TaskManager **tm, const ce_options *options, struct machine machine);

#endif
