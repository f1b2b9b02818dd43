/* A bag of byte ranges, which may overlap. Each call takes logarithmic time, however many do. */
#ifndef CONTAINERS_TALLY_H
#define CONTAINERS_TALLY_H

#include "containers/range_map.h"

/* Zeroed, it is empty, and an empty one holds no memory. */
struct tally {
    struct tally_node *root;
};

/* False, with nothing added, if memory runs out. */
bool tally_add(struct tally *tally, struct range range);

/* For a range that was added. */
void tally_remove(struct tally *tally, struct range range);

/* The first run of bytes within `range` that none of the ranges has. It is empty if there is none. */
struct range tally_first_gap(const struct tally *tally, struct range range);

#endif
