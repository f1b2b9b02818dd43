/* Makes a device one of a manager's executors. */
#ifndef DEVICE_DRIVER_H
#define DEVICE_DRIVER_H

#include "device/device.h"

/* For a backend's `open`, and a device with all its calls and limits. It closes the device, even if it fails.
 * Sets ce_error then. */
ce_status driver_attach(struct machine *machine, struct device *device, const ce_options *options);

#endif
