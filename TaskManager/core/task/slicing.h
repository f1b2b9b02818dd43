/* How slices lie in an entry. A tile or a box is an entry whose range is its hull, and whose slice also keeps
 * its edges. Until it is given another, that slice is all of it. */
#ifndef CORE_TASK_SLICING_H
#define CORE_TASK_SLICING_H

#include "containers/footprint.h"
#include "core/task/task.h"

/* An entry over an index space that is not empty. */
struct slicing {
    struct range range;
    ce_slice slice;
    const int64_t *groups;
};

extern const ce_slice no_slice;

/* What is wrong with a slice in itself, or NULL. */
const char *slice_fault(const ce_slice *slice, bool is_output);

static inline bool slice_is_in_tile(const ce_slice *slice) {
    return slice->width_ > 0;
}

/* Whether it uses any field from `planes` on. */
static inline bool slice_is_long(const ce_slice *slice) {
    return slice->width_ | slice->plane_pitch;
}

/* Makes a slice one of the tile or box that `old` is in. False if it has other pitches. */
bool slice_move_into_tile(ce_slice *slice, const ce_slice *old);

/* The bytes that were declared, whatever the slices reach of them. */
struct footprint entry_footprint(struct range entry, const ce_slice *slice);

/* Whether every index has all of the entry. */
static inline bool slice_is_whole(struct range entry, const ce_slice *slice) {
    return !slice->bytes ||
           (slice->bytes == slice->width_ && slice->rows == slice->height_ &&
            !(slice->offset | slice->stride_x | slice->stride_y | slice->stride_z) &&
            (!slice->plane_pitch || slice->planes > ((int64_t)range_bytes(entry) - 1) / slice->plane_pitch));
}

int64_t slice_stride(const ce_slice *slice, int axis);
bool slices_are_equal(const ce_slice *a, const ce_slice *b);

/* Whether the buffer is made of whole planes, and those of whole rows, if the slice has planes. */
bool slicing_has_whole_planes(const struct slicing *slicing);

/* Whether each slice starts inside the entry. The calls below need both. */
bool slicing_is_inside(const struct slicing *slicing);

/* An entry as a grid of columns, rows and planes, and where some of its slices start in that. */
enum { COLUMNS, ROWS, PLANES, GRID_DIMENSIONS };

struct starts {
    int64_t limits[GRID_DIMENSIONS];   /* the size of the grid */
    int64_t first[GRID_DIMENSIONS];    /* these are for the first slice, */
    int64_t steps[3][GRID_DIMENSIONS]; /* and from one to the next along each axis */
};

/* For `counts` groups along each axis, of which the first has its slice at `start`. False unless those steps
 * lead to every slice, which they do not if the slices go on past the end of a row or a plane. */
bool slicing_find_starts(const struct slicing *slicing, int64_t start, const int64_t counts[3],
                         struct starts *starts);

/* The one slice that starts there, with its halo. */
struct footprint slice_footprint(const struct slicing *slicing, int64_t start);

/* From the first to the last byte that the slices of a piece along `axis` touch, halos included: as offsets
 * that are not cut short at the buffer's ends, and as addresses that are. */
struct reach {
    int64_t start, end;
};

struct reach slicing_reach(const struct slicing *slicing, int axis, struct piece piece);
struct range slicing_hull(const struct slicing *slicing, int axis, struct piece piece);

enum layout {
    LAYOUT_APART,   /* the slices are apart or coincide */
    LAYOUT_TANGLED, /* the same, but they may coincide at indices that differ along axes with a stride */
    LAYOUT_OVERLAP, /* two share some bytes but not all */
    LAYOUT_NO_MEMORY,
};

enum layout slicing_layout(const struct slicing *slicing);

/* A bit for each axis along which groups have the same slice. */
unsigned slicing_shared_axes(const struct slicing *slicing);

/* For entries that overlap: LAYOUT_OVERLAP if a byte is in both, halos included. */
enum layout slicings_compare(const struct slicing *a, const struct slicing *b);

#endif
