/* Which bytes the slices of an entry touch. */
#ifndef CORE_TASK_FOOTPRINT_H
#define CORE_TASK_FOOTPRINT_H

#include "core/task/task.h"

/* An entry over an index space that is not empty. */
struct footprint {
    struct range range;
    ce_slice slice;
    const int64_t *groups;
};

/* What is wrong with a slice in itself, or NULL. */
const char *slice_fault(const ce_slice *slice, bool is_output);

int64_t slice_stride(const ce_slice *slice, int axis);
bool slices_are_equal(const ce_slice *a, const ce_slice *b);

/* Whether each slice starts inside the buffer. The calls below need that. */
bool footprint_is_inside(const struct footprint *footprint);

/* From the first to the last byte that the slices of a piece along `axis` touch, halos included: as offsets
 * that are not cut short at the buffer's ends, and as addresses that are. */
struct reach {
    int64_t start, end;
};

struct reach footprint_reach(const struct footprint *footprint, int axis, struct piece piece);
struct range footprint_hull(const struct footprint *footprint, int axis, struct piece piece);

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
