/* A set of items that each start with a footprint, which may overlap. Finding those that overlap another
 * footprint takes a time that does not depend on how many rows any of them has. */
#ifndef CONTAINERS_FOOTPRINT_INDEX_H
#define CONTAINERS_FOOTPRINT_INDEX_H

#include "containers/footprint.h"

/* Zeroed, it is empty. The items are the caller's, and their footprints must not change while they are in. */
struct footprint_index {
    size_t count;
    struct range hull;       /* has them all */
    uint64_t band_sizes;     /* the sum of those in use */
    struct range_map *bands; /* by the logarithm of their size; NULL until the first */
};

static inline bool footprint_index_may_meet(const struct footprint_index *index, struct range range) {
    return index->count > 0 && ranges_overlap(index->hull, range);
}

/* For an item that is not empty. False if memory runs out. */
bool footprint_index_add(struct footprint_index *index, void *item);

void footprint_index_remove(struct footprint_index *index, const void *item);

/* An item with just that footprint, or NULL. */
void *footprint_index_find(struct footprint_index *index, const struct footprint *footprint);

/* It may free an item that it does not keep, and must leave the index alone. */
typedef bool item_keeper(void *item, void *context);

/* Calls `keep` on each item that shares a byte with the footprint, or on all if that is NULL, and removes
 * those for which it is false. */
void footprint_index_filter(struct footprint_index *index, const struct footprint *footprint,
                            item_keeper *keep, void *context);

/* For an index that is empty. */
void footprint_index_close(struct footprint_index *index);

#endif
