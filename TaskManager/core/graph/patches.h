/* The users of tiles and boxes. A patch is a footprint that tasks have declared. Unlike regions, patches
 * overlap each other and the regions, so a tile is one patch whatever it crosses. Each call needs the scope's
 * lock. */
#ifndef CORE_GRAPH_PATCHES_H
#define CORE_GRAPH_PATCHES_H

#include "containers/footprint_index.h"
#include "core/graph/runs.h"

struct patches {
    size_t count;
    /* Apart, so that a reader never searches the patches that are only read. */
    struct footprint_index written, unwritten;
    struct patch **recent; /* by a hash of their start; NULL until the first */
    int recent_bits;
    struct patch *spares;
    uint64_t clock; /* counts their uses */
    /* The most patches that a write has had to leave whole since the last filtering, and where. */
    size_t crowd;
    struct range crowded;
};

/* If not, a run needs nothing from here. */
static inline bool patches_may_meet(const struct patches *patches, struct range range) {
    return footprint_index_may_meet(&patches->written, range) ||
           footprint_index_may_meet(&patches->unwritten, range);
}

/* These two add the task's edges, from the users of patches and of runs alike, and note it as a user of the
 * one or the other. False if memory runs out. */
bool patches_read(struct spawner *spawner, struct patches *patches, struct runs *runs,
                  const struct footprint *footprint, HTask reader);
bool patches_write(struct spawner *spawner, struct patches *patches, struct runs *runs,
                   const struct footprint *footprint, HTask writer);

/* Visits the users of each patch that has a byte of the footprint. */
void patches_visit(struct patches *patches, const struct footprint *footprint, users_visitor *visit,
                   void *context);

/* Keeps the patches for which `keep` is true, or none if it is NULL. */
void patches_filter(struct patches *patches, struct scope *scope, users_keeper *keep);

void patches_close(struct patches *patches);

#endif
