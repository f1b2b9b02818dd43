#ifndef CORE_PLACE_H
#define CORE_PLACE_H

#include "core/worker.h"

/* Turns the place that a task asked for into a seat, and picks the version of it that runs there. Sets
 * ce_error if it fails. */
ce_status place_task(const struct worker *self, struct ce_task *task);

#endif
