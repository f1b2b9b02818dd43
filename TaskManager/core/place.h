#ifndef CORE_PLACE_H
#define CORE_PLACE_H

#include "core/worker.h"

/* Turns the place that a task asked for into a seat, and picks the version of it that runs there. Sets
 * ce_error if it fails. */
ce_status place_task(struct worker *self, struct ce_task *task);

static inline const ce_definition *version_or_original(const ce_definition *version,
                                                       const ce_definition *definition) {
    return version && version->original->identity == definition->identity ? version : definition;
}

static inline const ce_definition *cpu_version_of(const ce_definition *definition) {
    return version_or_original(definition->cpu_version, definition);
}

static inline const ce_definition *gpu_version_of(const ce_definition *definition) {
    return version_or_original(definition->gpu_version, definition);
}

/* For a task with UNCHOSEN_SEAT. */
void place_chosen_on_cpu(struct ce_task *task);
bool place_fits_device(const struct ce_task *task, const struct device *device);

/* Whether a task with the default place, on a backend without devices, runs just as it is. */
static inline bool runs_as_defined(const ce_definition *definition) {
    return !definition->cpu_version && definition->loops[0] && !definition->needs_store;
}

#endif
