/* Infers dependencies: for each range of bytes, a scope's latest writer and the readers since. */
#ifndef CORE_REGIONS_H
#define CORE_REGIONS_H

#include "core/worker.h"

/* A region with more readers puts one join in their place, so that it has a fixed size. */
enum { REGION_READERS = 4 };

struct region {
    struct range range;
    uint32_t reader_count;
    /* With devices: how many of the writer and its readers no wait has covered yet. */
    uint32_t claims;
    HTask writer;
    HTask readers[REGION_READERS];
    uint64_t first_claim, last_withdrawn;
    bool is_unreturned; /* it lost its last claim outside a wait */
};

struct regions {
    struct range_map map;
    size_t prune_at;
    uint64_t latest_claim;
    bool has_unreturned; /* some region is, so the next wait should look */
    struct regions *next_spare;
};

/* These need the scope's lock. */

/* Adds the edges that the task's entries imply. If memory runs out, it breaks the scope. */
void regions_infer(struct worker *self, struct scope *scope, struct ce_task *task);

/* For a scope without tasks. */
void regions_clear(struct regions *regions);

/* Keeps the regions of a scope that ends, for the thread's next one. */
void regions_recycle(struct worker *self, struct regions *regions);

/* Frees a list of spares, or one scope's regions. */
void regions_destroy_all(struct regions *regions);

#endif
