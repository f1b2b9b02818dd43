/* One strand's units of a launch that a rank's strands share. Unless they were quick in the run before, they
 * are on offer to the strands that have run their own. That needs no further wait: all those strands wait for
 * the same tasks, and whatever follows the launch waits for them all. */
#ifndef MPI_RECORDED_STRAND_PART_H
#define MPI_RECORDED_STRAND_PART_H

#include "core/cpu/view.h"
#include "core/schedule/split.h"

struct strand_part {
    /* The run for which it is on offer, above the number of units that are left. */
    _Alignas(FALSE_SHARING_BYTES) _Atomic uint64_t offer;
    struct piece units;
    struct strand_part *next; /* round the launch's parts */

    /* Its own strand has these. */
    _Alignas(FALSE_SHARING_BYTES) struct pace pace; /* in the run before */
    int64_t offered_ordinal;
};

void strand_part_open(struct strand_part *part, struct piece units, struct strand_part *next);

/* For the part's own strand, in the run with that ordinal. */
void strand_part_run(struct strand_part *own, int64_t ordinal, struct view *view, struct worker *self);

#endif
