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
};

/* These need the scope's lock. */

/* Adds the edges that the task's entries imply. If memory runs out, it breaks the scope. */
void regions_infer(struct worker *self, struct scope *scope, struct ce_task *task);

/* Puts `tombstone` in place of each task that is being buried with an unreported failure. */
void regions_replace_buried(struct regions *regions, TaskManager *tm, HTask tombstone);

/* For a scope without tasks. Unless it `forgets_all`, it may keep a few regions, which only a trace would
 * see. */
void regions_forget(struct regions *regions, bool forgets_all);

void regions_destroy(struct regions *regions);

#endif
