/* The users of runs of bytes, by region. Each call needs the scope's lock. */
#ifndef CORE_GRAPH_RUNS_H
#define CORE_GRAPH_RUNS_H

#include "containers/footprint.h"
#include "core/graph/users.h"

struct region {
    struct range range;
    struct users users;
};

struct runs {
    struct range_map regions;
    size_t block_count;
    uint64_t block_sizes;     /* the sum of those that may be in use */
    struct range_map *blocks; /* by the logarithm of their size; NULL until the first */
};

/* Steps of the next two. */
bool runs_read_in_general(struct spawner *spawner, struct runs *runs, struct range range, HTask reader);
bool runs_write_in_general(struct spawner *spawner, struct runs *runs, struct range range, HTask writer);

/* These add the task's edges, and note it as a user. False if memory runs out. */

static inline bool runs_read(struct spawner *spawner, struct runs *runs, struct range range, HTask reader) {
    struct region *region = range_map_recall(&runs->regions, range);
    return LIKELY(region) ? users_add_reader(spawner, &region->users, reader)
                          : runs_read_in_general(spawner, runs, range, reader);
}

static inline bool runs_write(struct spawner *spawner, struct runs *runs, struct range range, HTask writer) {
    struct region *region = UNLIKELY(runs->block_count) ? NULL : range_map_recall(&runs->regions, range);
    if (!region)
        return runs_write_in_general(spawner, runs, range, writer);
    users_set_writer(spawner, &region->users, writer);
    return true;
}

/* Visits the users of each region that has a byte of the footprint. */
void runs_visit_regions(struct runs *runs, const struct footprint *footprint, users_visitor *visit,
                        void *context);

/* The same for blocks. Only their readers have surely used that byte. */
void runs_visit_blocks(struct runs *runs, const struct footprint *footprint, users_visitor *visit,
                       void *context);

/* Adds the edges of a writer that is noted elsewhere, and forgets the regions that it covers. */
void runs_precede(struct spawner *spawner, struct runs *runs, const struct footprint *footprint,
                  struct ce_task *writer);

/* Whether a quick look finds that all of `range` is declared by pending tasks other than `task`. */
bool runs_are_in_use(struct runs *runs, struct range range, const struct ce_task *task);

/* Keeps the regions and blocks for which `keep` is true, or none if it is NULL. */
void runs_filter(struct runs *runs, struct scope *scope, users_keeper *keep);

void runs_close(struct runs *runs);

#endif
