#ifndef CORE_SETTINGS_H
#define CORE_SETTINGS_H

#include "core/manager.h"

/* Fills what `options` leaves at zero from the environment and the defaults, and applies it to `tm`. */
ce_status settings_resolve(TaskManager *tm, ce_options *options);

#endif
