#ifndef CORE_SETTINGS_H
#define CORE_SETTINGS_H

#include "core/manager.h"

/* A variable of the environment, or NULL. An empty one counts as unset. */
const char *settings_variable(const char *name);

/* Fills what `options` leaves at zero from the environment and the defaults, and applies it to `tm`. */
ce_status settings_resolve(TaskManager *tm, ce_options *options);

#endif
