/* The reference backend: no workers, so every task runs on the thread that waits for it. */
#include "core/api/backend.h"

static ce_status ppe_open(struct machine *machine, const ce_options *options) {
    (void)options;
    machine->ignores_places = true;
    return CE_OK;
}

const struct backend ppe_backend = {.open = ppe_open};
