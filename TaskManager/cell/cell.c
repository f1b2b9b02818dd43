/* The emulated Cell: SPEs that run every task but a host task in their local stores. */
#include "core/api/backend.h"

static ce_status cell_open(struct machine *machine, const ce_options *options) {
    machine->spes = options->workers;
    machine->store_bytes = (size_t)options->store_kib << 10;
    return CE_OK;
}

/* A PlayStation 3 left six of its SPEs to programs. */
const struct backend cell_backend = {.default_workers = 6, .open = cell_open};
