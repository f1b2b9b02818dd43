#ifndef CORE_DRIVER_H
#define CORE_DRIVER_H

#include "core/worker.h"

/* The loop of a device's thread, until the manager stops. */
void driver_serve(struct worker *self);

#endif
