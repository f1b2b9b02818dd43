#include "core/task/footprint.h"

#include <stdlib.h>
#include <string.h>

ce_slice ce_elements(size_t bytes) {
    return (ce_slice){.stride_x = (int64_t)bytes, .bytes = (int64_t)bytes};
}

ce_slice ce_rows(size_t row_bytes) {
    return (ce_slice){.stride_y = (int64_t)row_bytes, .bytes = (int64_t)row_bytes};
}

ce_slice ce_tiles(size_t tile_row_bytes, size_t tile_rows, size_t pitch) {
    return (ce_slice){.stride_x = (int64_t)tile_row_bytes,
                      .stride_y = (int64_t)(tile_rows * pitch),
                      .bytes = (int64_t)tile_row_bytes,
                      .rows = (int64_t)tile_rows,
                      .pitch = (int64_t)pitch};
}

ce_slice ce_with_halo(ce_slice slice, size_t bytes, size_t rows) {
    slice.halo = (int64_t)bytes;
    slice.halo_rows = (int64_t)rows;
    return slice;
}

bool slices_are_equal(const ce_slice *a, const ce_slice *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

const char *slice_fault(const ce_slice *slice, bool is_output) {
    if (slice->bytes < 0 || slice->rows < 0 || slice->pitch < 0 || slice->halo < 0 || slice->halo_rows < 0)
        return "has a negative size";
    if (slice->bytes == 0 && !slices_are_equal(slice, &(ce_slice){0}))
        return "has no bytes";
    if ((slice->pitch > 0) != (slice->rows > 0) || (slice->halo_rows > 0 && slice->pitch == 0))
        return "needs both rows and a pitch, or neither";
    if (is_output && (slice->halo > 0 || slice->halo_rows > 0))
        return "has a halo, which only an input may have";
    return NULL;
}

int64_t slice_stride(const ce_slice *slice, int axis) {
    return axis == 0 ? slice->stride_x : axis == 1 ? slice->stride_y : slice->stride_z;
}

/* The lowest and highest start of the slices in a piece along `cut_axis`; false if they overflow. */
static bool find_starts(const struct footprint *footprint, int cut_axis, struct piece piece, int64_t *lowest,
                        int64_t *highest) {
    *lowest = *highest = footprint->slice.offset;
    for (int axis = 0; axis < 3; axis++) {
        struct piece groups =
            axis == cut_axis && piece.end ? piece : (struct piece){0, footprint->groups[axis]};
        int64_t stride = slice_stride(&footprint->slice, axis), first = 0, last = 0;
        if (__builtin_mul_overflow(stride, groups.first, &first) ||
            __builtin_mul_overflow(stride, groups.end - 1, &last) ||
            __builtin_add_overflow(*lowest, stride < 0 ? last : first, lowest) ||
            __builtin_add_overflow(*highest, stride < 0 ? first : last, highest))
            return false;
    }
    return true;
}

static int64_t size_of(const struct footprint *footprint) {
    return (int64_t)range_bytes(footprint->range);
}

bool footprint_is_inside(const struct footprint *footprint) {
    int64_t lowest = 0, highest = 0;
    return find_starts(footprint, 0, WHOLE_TASK, &lowest, &highest) && lowest >= 0 &&
           highest < size_of(footprint);
}

struct reach footprint_reach(const struct footprint *footprint, int axis, struct piece piece) {
    const ce_slice *slice = &footprint->slice;
    int64_t size = size_of(footprint), lowest = 0, highest = 0;
    find_starts(footprint, axis, piece, &lowest, &highest);
    int64_t halo = ce_least_(slice->halo, size), run = ce_least_(slice->bytes, size) + halo;
    if (!slice->pitch)
        return (struct reach){lowest - halo, highest + run};
    int64_t more_rows = size / slice->pitch, halo_rows = ce_least_(slice->halo_rows, more_rows);
    return (struct reach){lowest - halo - halo_rows * slice->pitch,
                          highest + ce_least_(run, slice->pitch - highest % slice->pitch) +
                              (ce_least_(slice->rows - 1, more_rows) + halo_rows) * slice->pitch};
}

struct range footprint_hull(const struct footprint *footprint, int axis, struct piece piece) {
    if (!footprint->slice.bytes)
        return footprint->range;
    struct reach reach = footprint_reach(footprint, axis, piece);
    return (struct range){footprint->range.start + (uintptr_t)(reach.start > 0 ? reach.start : 0),
                          footprint->range.start + (uintptr_t)ce_least_(reach.end, size_of(footprint))};
}

unsigned footprint_shared_axes(const struct footprint *footprint) {
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++)
        axes |= slice_stride(&footprint->slice, axis) ? 0 : 1U << axis;
    return axes;
}

/* One direction in which a run of bytes repeats. */
struct repeat {
    int64_t stride, count;
};

/* Fills `repeats` with the three axes and the rows, those that move, by ascending stride. */
static int find_repeats(const struct footprint *footprint, struct repeat repeats[4]) {
    const ce_slice *slice = &footprint->slice;
    int found = 0;
    for (int axis = 0; axis < 4; axis++) {
        struct repeat repeat = {slice->pitch, 0};
        if (axis < 3 && footprint->groups[axis] > 1)
            repeat = (struct repeat){llabs(slice_stride(slice, axis)), footprint->groups[axis]};
        else if (axis == 3 && slice->pitch)
            repeat.count = ce_least_(slice->rows, (size_of(footprint) - 1) / slice->pitch + 1);
        if (repeat.stride == 0 || repeat.count <= 1)
            continue;
        int at = found++;
        for (; at > 0 && repeats[at - 1].stride > repeat.stride; at--)
            repeats[at] = repeats[at - 1];
        repeats[at] = repeat;
    }
    return found;
}

/* The usual layouts nest: each repeat steps over all that the shorter ones span. LAYOUT_OVERLAP only
 * means that this one does not. */
static enum layout layout_by_nesting(const struct footprint *footprint) {
    struct repeat repeats[4];
    int count = find_repeats(footprint, repeats);
    int64_t size = size_of(footprint), pitch = footprint->slice.pitch, lowest = 0, highest = 0;
    find_starts(footprint, 0, WHOLE_TASK, &lowest, &highest);

    /* Tiles are clipped at the row's end if every start in the first row of them stays in that row. */
    int64_t last_column = pitch ? lowest % pitch : 0;
    for (int i = 0; pitch && i < count; i++)
        last_column += repeats[i].stride % pitch ? repeats[i].stride * (repeats[i].count - 1) : 0;
    bool clips = last_column < pitch;

    bool is_dense = lowest == 0 && (!pitch || (clips && size % pitch == 0));
    int64_t span = ce_least_(footprint->slice.bytes, clips ? ce_least_(size, pitch - lowest % pitch) : size);
    for (int i = 0; i < count; i++) {
        if (repeats[i].stride < span)
            return LAYOUT_OVERLAP;
        is_dense &= repeats[i].stride == span;
        span += repeats[i].stride * (repeats[i].count - 1);
        if (clips && repeats[i].stride < pitch)
            span = ce_least_(span, pitch - lowest % pitch);
    }
    return is_dense && span >= size ? LAYOUT_DENSE : LAYOUT_APART;
}

/* A bit for each byte of a range: the exact answer for layouts that do not nest. */
struct canvas {
    struct range range;
    uint64_t *bits;
};

enum brush { TEST, PAINT, TEST_AND_PAINT };

static struct canvas canvas_over(struct range range) {
    return (struct canvas){range, calloc(range_bytes(range) / 64 + 1, sizeof(uint64_t))};
}

/* Whether a test met a painted byte. */
static bool stroke(const struct canvas *canvas, struct range run, enum brush brush) {
    run = range_intersection(run, canvas->range);
    bool has_met = false;
    while (!range_is_empty(run)) {
        size_t bit = run.start - canvas->range.start;
        size_t bits = range_bytes(run) < 64 - bit % 64 ? range_bytes(run) : 64 - bit % 64;
        uint64_t mask = UINT64_MAX >> (64 - bits) << bit % 64;
        has_met |= brush != PAINT && canvas->bits[bit / 64] & mask;
        canvas->bits[bit / 64] |= brush == TEST ? 0 : mask;
        run.start += bits;
    }
    return has_met;
}

static bool stroke_slice(const struct canvas *canvas, const struct footprint *footprint, int64_t start,
                         enum brush brush) {
    ce_shape shape = ce_clip_(footprint->slice, size_of(footprint), start);
    for (int64_t row = -shape.above; row < shape.rows + shape.below; row++) {
        uintptr_t first = footprint->range.start + (uintptr_t)(start + row * shape.pitch - shape.before);
        struct range run = {first, first + (uintptr_t)(shape.before + shape.bytes + shape.after)};
        if (stroke(canvas, run, brush))
            return true;
    }
    return false;
}

/* Strokes each different slice once. */
static enum layout stroke_footprint(const struct canvas *canvas, const struct footprint *footprint,
                                    enum brush brush) {
    struct canvas starts = canvas_over((struct range){0, range_bytes(footprint->range)});
    if (!starts.bits || !canvas->bits) {
        free(starts.bits);
        return LAYOUT_NO_MEMORY;
    }
    int64_t counts[3];
    for (int axis = 0; axis < 3; axis++)
        counts[axis] = slice_stride(&footprint->slice, axis) ? footprint->groups[axis] : 1;
    bool has_met = false;
    for (int64_t i = 0; i < counts[0] * counts[1] * counts[2] && !has_met; i++) {
        int64_t row = i / counts[0];
        int64_t start = ce_slice_start_(footprint->slice, i % counts[0], row % counts[1], row / counts[1]);
        if (!stroke(&starts, (struct range){(uintptr_t)start, (uintptr_t)start + 1}, TEST_AND_PAINT))
            has_met = stroke_slice(canvas, footprint, start, brush);
    }
    free(starts.bits);
    return has_met ? LAYOUT_OVERLAP : LAYOUT_APART;
}

APART static enum layout layout_by_painting(const struct footprint *footprint) {
    struct canvas canvas = canvas_over(footprint->range);
    enum layout layout = stroke_footprint(&canvas, footprint, TEST_AND_PAINT);
    free(canvas.bits);
    return layout == LAYOUT_APART ? LAYOUT_TANGLED : layout;
}

enum layout footprint_layout(const struct footprint *footprint) {
    const ce_slice *slice = &footprint->slice;
    if (slice->stride_x == slice->bytes &&
        !(slice->offset | slice->stride_y | slice->stride_z | slice->pitch))
        return footprint->groups[0] * slice->bytes >= size_of(footprint) ? LAYOUT_DENSE
                                                                         : LAYOUT_APART; /* elements */
    enum layout layout = layout_by_nesting(footprint);
    if (layout != LAYOUT_OVERLAP)
        return layout;
    return layout_by_painting(footprint);
}

enum layout footprints_compare(const struct footprint *a, const struct footprint *b) {
    if (a->slice.bytes == 0 && b->slice.bytes == 0)
        return LAYOUT_OVERLAP;
    struct canvas canvas = canvas_over(range_intersection(a->range, b->range));
    enum layout layout = stroke_footprint(&canvas, a, PAINT);
    if (layout == LAYOUT_APART)
        layout = stroke_footprint(&canvas, b, TEST);
    free(canvas.bits);
    return layout;
}
