#ifndef CORE_API_SPAWN_H
#define CORE_API_SPAWN_H

#include "core/api/manager.h"

/* ce_spawn for a copy of a recorded task, which the program gave that place. */
ce_status spawn_copy(struct worker *self, struct ce_task *task, int16_t place);

#endif
