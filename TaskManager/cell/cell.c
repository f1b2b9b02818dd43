/* The emulated Cell: SPEs that run every task but a host task in their local stores. */
#include "core/backend.h"

static ce_status cell_open(struct machine *machine, const ce_options *options) {
    machine->spes = options->workers;
    machine->runs_in_stores = true;
    return CE_OK;
}

/* A PlayStation 3 left six of its SPEs to programs. */
const struct backend cell_backend = {.default_workers = 6, .open = cell_open};
