/* Which bytes the slices of an entry touch. */
#ifndef CORE_SLICES_H
#define CORE_SLICES_H

#include "core/task.h"

/* An entry over an index space that is not empty. */
struct footprint {
    struct range range;
    ce_slice slice;
    const int64_t *groups;
};

/* What is wrong with a slice in itself, or NULL. */
const char *slice_fault(const ce_slice *slice, bool is_output);

bool slices_are_equal(const ce_slice *a, const ce_slice *b);

/* Whether each slice starts inside the buffer. The calls below need that. */
bool footprint_is_inside(const struct footprint *footprint);

enum layout {
    LAYOUT_DENSE,   /* the slices are apart or coincide, and surely cover the buffer */
    LAYOUT_APART,   /* they are apart or coincide */
    LAYOUT_TANGLED, /* the same, but they may coincide at indices that differ along axes with a stride */
    LAYOUT_OVERLAP, /* two share some bytes but not all */
    LAYOUT_NO_MEMORY,
};

enum layout footprint_layout(const struct footprint *footprint);

/* A bit for each axis along which groups have the same slice. */
unsigned footprint_shared_axes(const struct footprint *footprint);

/* LAYOUT_OVERLAP if a byte is in both, halos included. */
enum layout footprints_compare(const struct footprint *a, const struct footprint *b);

#endif
