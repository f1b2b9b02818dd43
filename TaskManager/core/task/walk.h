/* Turns the slices of an entry into a few footprints that have exactly their bytes. */
#ifndef CORE_TASK_WALK_H
#define CORE_TASK_WALK_H

#include "core/task/slicing.h"

struct walk {
    struct footprint footprint; /* the latest */
    enum { WALK_ENDED, WALK_OF_ONE, WALK_OF_SLICES } state;
    struct slicing slicing;     /* its offset is that of the first group to walk */
    int axes[3];                /* from the outermost to the innermost */
    int64_t counts[3], next[3]; /* of groups, by axis */
};

/* These two start a walk. */

static inline void walk_footprint(struct walk *walk, struct footprint footprint) {
    walk->footprint = footprint;
    walk->state = footprint.bytes ? WALK_OF_ONE : WALK_ENDED;
}

/* For a piece along `axis`, of slices that are inside their entry. */
void walk_slices(struct walk *walk, const struct slicing *slicing, int axis, struct piece piece);

/* A step of walk_next. */
void walk_take_slices(struct walk *walk);

/* Sets walk->footprint; false after the last. */
static inline bool walk_next(struct walk *walk) {
    if (walk->state == WALK_ENDED)
        return false;
    if (walk->state == WALK_OF_SLICES)
        walk_take_slices(walk);
    else
        walk->state = WALK_ENDED;
    return true;
}

#endif
