#include "core/task/slicing.h"

#include <stdlib.h>
#include <string.h>

const ce_slice no_slice;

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

ce_slice ce_boxes(size_t box_row_bytes, size_t box_rows, size_t box_planes, size_t pitch,
                  size_t plane_pitch) {
    ce_slice slice = ce_tiles(box_row_bytes, box_rows, pitch);
    slice.stride_z = (int64_t)(box_planes * plane_pitch);
    slice.planes = (int64_t)box_planes;
    slice.plane_pitch = (int64_t)plane_pitch;
    return slice;
}

ce_slice ce_with_halo_planes(ce_slice slice, size_t planes) {
    slice.halo_planes = (int64_t)planes;
    return slice;
}

bool slices_are_equal(const ce_slice *a, const ce_slice *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

const char *slice_fault(const ce_slice *slice, bool is_output) {
    if ((slice->bytes | slice->rows | slice->pitch | slice->halo | slice->halo_rows | slice->planes |
         slice->plane_pitch | slice->halo_planes) < 0)
        return "has a negative size";
    if (slice->bytes == 0 && !slices_are_equal(slice, &no_slice))
        return "has no bytes";
    if ((slice->pitch > 0) != (slice->rows > 0) || (slice->halo_rows > 0 && slice->pitch == 0))
        return "needs both rows and a pitch, or neither";
    if ((slice->plane_pitch > 0) != (slice->planes > 0) || (slice->halo_planes > 0 && slice->planes == 0))
        return "needs both planes and a plane pitch, or neither";
    if (slice->planes > 0 && slice->rows == 0)
        return "has planes, but no rows";
    if (slice->width_ || slice->height_)
        return "sets a field that is the runtime's";
    if (is_output && (slice->halo > 0 || slice->halo_rows > 0 || slice->halo_planes > 0))
        return "has a halo, which only an input may have";
    return NULL;
}

/* Of a tile or a box that has that many bytes from its first to its last. */
static int64_t planes_in(const ce_slice *slice, int64_t size) {
    return slice->plane_pitch ? (size - 1) / slice->plane_pitch + 1 : 1;
}

bool slice_move_into_tile(ce_slice *slice, const ce_slice *old) {
    if ((slice->pitch && slice->pitch != old->pitch) ||
        (slice->plane_pitch && slice->plane_pitch != old->plane_pitch))
        return false;
    if (!slice->bytes)
        *slice =
            (ce_slice){.bytes = old->width_, .rows = old->height_, .planes = old->planes ? INT64_MAX : 0};
    slice->rows += !slice->rows;
    slice->planes += old->planes && !slice->planes;
    slice->pitch = old->pitch;
    slice->plane_pitch = old->plane_pitch;
    slice->width_ = old->width_;
    slice->height_ = old->height_;
    return true;
}

struct footprint entry_footprint(struct range entry, const ce_slice *slice) {
    if (!slice_is_in_tile(slice))
        return footprint_of_range(entry);
    return footprint_of_box(entry.start, (size_t)slice->width_, (size_t)slice->height_, (size_t)slice->pitch,
                            (size_t)planes_in(slice, (int64_t)range_bytes(entry)),
                            (size_t)slice->plane_pitch);
}

int64_t slice_stride(const ce_slice *slice, int axis) {
    return axis == 0 ? slice->stride_x : axis == 1 ? slice->stride_y : slice->stride_z;
}

/* The lowest and highest start of the slices in a piece along `cut_axis`; false if they overflow. */
static bool find_starts(const struct slicing *slicing, int cut_axis, struct piece piece, int64_t *lowest,
                        int64_t *highest) {
    *lowest = *highest = slicing->slice.offset;
    for (int axis = 0; axis < 3; axis++) {
        struct piece groups =
            axis == cut_axis && piece.end ? piece : (struct piece){0, slicing->groups[axis]};
        int64_t stride = slice_stride(&slicing->slice, axis), first = 0, last = 0;
        if (__builtin_mul_overflow(stride, groups.first, &first) ||
            __builtin_mul_overflow(stride, groups.end - 1, &last) ||
            __builtin_add_overflow(*lowest, stride < 0 ? last : first, lowest) ||
            __builtin_add_overflow(*highest, stride < 0 ? first : last, highest))
            return false;
    }
    return true;
}

static int64_t size_of(const struct slicing *slicing) {
    return (int64_t)range_bytes(slicing->range);
}

static void locate(const ce_slice *slice, int64_t start, int64_t place[GRID_DIMENSIONS]) {
    place[PLANES] = slice->plane_pitch ? start / slice->plane_pitch : 0;
    start -= place[PLANES] * slice->plane_pitch;
    place[ROWS] = slice->pitch ? start / slice->pitch : 0;
    place[COLUMNS] = start - place[ROWS] * slice->pitch;
}

bool slicing_find_starts(const struct slicing *slicing, int64_t start, const int64_t counts[3],
                         struct starts *starts) {
    const ce_slice *slice = &slicing->slice;
    int64_t size = size_of(slicing), plane = slice->plane_pitch ? slice->plane_pitch : size;
    *starts = (struct starts){.limits = {slice->width_, slice->height_, planes_in(slice, size)}};
    if (!slice_is_in_tile(slice)) {
        starts->limits[COLUMNS] = slice->pitch ? ce_least_(slice->pitch, size) : size;
        starts->limits[ROWS] = slice->pitch ? (plane - 1) / slice->pitch + 1 : 1;
    }
    locate(slice, start, starts->first);
    for (int axis = 0; axis < 3; axis++)
        locate(slice, start + (counts[axis] > 1 ? slice_stride(slice, axis) : 0), starts->steps[axis]);
    for (int dimension = 0; dimension < GRID_DIMENSIONS; dimension++) {
        int64_t lowest = starts->first[dimension], highest = lowest, way = 0;
        for (int axis = 0; axis < 3; axis++) {
            starts->steps[axis][dimension] -= starts->first[dimension];
            if (__builtin_mul_overflow(starts->steps[axis][dimension], counts[axis] - 1, &way) ||
                way <= -size || way >= size)
                return false;
            *(way < 0 ? &lowest : &highest) += way;
        }
        if (lowest < 0 || highest >= starts->limits[dimension])
            return false;
    }
    return true;
}

bool slicing_has_whole_planes(const struct slicing *slicing) {
    const ce_slice *slice = &slicing->slice;
    return !slice->plane_pitch || slice_is_in_tile(slice) ||
           (slice->plane_pitch % slice->pitch == 0 && size_of(slicing) % slice->plane_pitch == 0);
}

/* Slices may go on from one row to the next only where no gap lies between rows. */
static bool misses_gaps(const struct slicing *slicing) {
    struct footprint entry = entry_footprint(slicing->range, &slicing->slice);
    struct slicing merged = *slicing;
    merged.slice.width_ = (int64_t)entry.bytes, merged.slice.height_ = (int64_t)entry.rows;
    merged.slice.pitch = (int64_t)entry.pitch, merged.slice.plane_pitch = (int64_t)entry.plane_pitch;
    struct starts starts;
    return slicing_find_starts(&merged, merged.slice.offset, merged.groups, &starts);
}

bool slicing_is_inside(const struct slicing *slicing) {
    int64_t lowest = 0, highest = 0;
    return find_starts(slicing, 0, WHOLE_TASK, &lowest, &highest) && lowest >= 0 &&
           highest < size_of(slicing) && (!slice_is_in_tile(&slicing->slice) || misses_gaps(slicing));
}

struct footprint slice_footprint(const struct slicing *slicing, int64_t start) {
    ce_shape shape = ce_clip_(slicing->slice, size_of(slicing), start);
    start -= shape.before + shape.above * shape.pitch + shape.front * shape.plane_pitch;
    return footprint_of_box(slicing->range.start + (uintptr_t)start,
                            (size_t)(shape.before + shape.bytes + shape.after),
                            (size_t)(shape.above + shape.rows + shape.below), (size_t)shape.pitch,
                            (size_t)(shape.front + shape.planes + shape.back), (size_t)shape.plane_pitch);
}

struct reach slicing_reach(const struct slicing *slicing, int axis, struct piece piece) {
    const ce_slice *slice = &slicing->slice;
    int64_t size = size_of(slicing), lowest = 0, highest = 0;
    find_starts(slicing, axis, piece, &lowest, &highest);
    int64_t halo = ce_least_(slice->halo, size), run = ce_least_(slice->bytes, size) + halo;
    if (!slice->pitch)
        return (struct reach){lowest - halo, highest + run};
    int64_t more_rows = size / slice->pitch, halo_rows = ce_least_(slice->halo_rows, more_rows);
    int64_t in_plane = slice->plane_pitch ? highest % slice->plane_pitch : highest;
    struct reach reach = {lowest - halo - halo_rows * slice->pitch,
                          highest + ce_least_(run, slice->pitch - in_plane % slice->pitch) +
                              (ce_least_(slice->rows - 1, more_rows) + halo_rows) * slice->pitch};
    if (!slice->plane_pitch)
        return reach;
    int64_t more_planes = size / slice->plane_pitch, halo_planes = ce_least_(slice->halo_planes, more_planes);
    return (struct reach){reach.start - halo_planes * slice->plane_pitch,
                          ce_least_(reach.end, highest - in_plane + slice->plane_pitch) +
                              (ce_least_(slice->planes - 1, more_planes) + halo_planes) * slice->plane_pitch};
}

struct range slicing_hull(const struct slicing *slicing, int axis, struct piece piece) {
    if (!slicing->slice.bytes)
        return slicing->range;
    struct reach reach = slicing_reach(slicing, axis, piece);
    return (struct range){slicing->range.start + (uintptr_t)(reach.start > 0 ? reach.start : 0),
                          slicing->range.start + (uintptr_t)ce_least_(reach.end, size_of(slicing))};
}

unsigned slicing_shared_axes(const struct slicing *slicing) {
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++)
        axes |= slice_stride(&slicing->slice, axis) ? 0 : 1U << axis;
    return axes;
}

/* One direction in which a run of bytes repeats. */
struct repeat {
    int64_t stride, count;
};

enum { MAX_REPEATS = 5 };

/* Fills `repeats` with the three axes, the rows and the planes, those that move, by ascending stride. */
static int find_repeats(const struct slicing *slicing, struct repeat repeats[MAX_REPEATS]) {
    const ce_slice *slice = &slicing->slice;
    int64_t plane = slice->plane_pitch ? ce_plane_span_(*slice) : size_of(slicing);
    int found = 0;
    for (int axis = 0; axis < MAX_REPEATS; axis++) {
        struct repeat repeat = {slice->pitch, 0};
        if (axis < 3 && slicing->groups[axis] > 1)
            repeat = (struct repeat){llabs(slice_stride(slice, axis)), slicing->groups[axis]};
        else if (axis == 3 && slice->pitch)
            repeat.count = ce_least_(slice->rows, (plane - 1) / slice->pitch + 1);
        else if (axis == 4 && slice->plane_pitch)
            repeat = (struct repeat){slice->plane_pitch,
                                     ce_least_(slice->planes, planes_in(slice, size_of(slicing)))};
        if (repeat.stride == 0 || repeat.count <= 1)
            continue;
        int at = found++;
        for (; at > 0 && repeats[at - 1].stride > repeat.stride; at--)
            repeats[at] = repeats[at - 1];
        repeats[at] = repeat;
    }
    return found;
}

/* The most that slices can span of a row or a plane, which comes again after `pitch` and has `length` bytes.
 * That is no limit unless the starts that go with the lowest stay in its row or plane. */
static int64_t room_in(const struct slicing *slicing, int64_t lowest, int64_t pitch, int64_t length) {
    if (!pitch)
        return INT64_MAX;
    int64_t plane_pitch = slicing->slice.plane_pitch,
            first = (plane_pitch ? lowest % plane_pitch : lowest) % pitch;
    int64_t last = first;
    for (int axis = 0; axis < 3; axis++) {
        int64_t stride = slicing->groups[axis] > 1 ? llabs(slice_stride(&slicing->slice, axis)) : 0;
        if (stride % pitch && (!plane_pitch || stride % plane_pitch))
            last += stride * (slicing->groups[axis] - 1);
    }
    return last < length ? length - first : INT64_MAX;
}

/* The usual layouts nest: each repeat steps over all that the shorter ones span. LAYOUT_OVERLAP only
 * means that this one does not. */
static enum layout layout_by_nesting(const struct slicing *slicing) {
    const ce_slice *slice = &slicing->slice;
    struct repeat repeats[MAX_REPEATS];
    int count = find_repeats(slicing, repeats);
    int64_t size = size_of(slicing), pitch = slice->pitch, lowest = 0, highest = 0;
    find_starts(slicing, 0, WHOLE_TASK, &lowest, &highest);
    int64_t row_room = room_in(slicing, lowest, pitch, slice_is_in_tile(slice) ? slice->width_ : pitch);
    int64_t plane_room = room_in(slicing, lowest, slice->plane_pitch, ce_plane_span_(*slice));

    int64_t span = ce_least_(slice->bytes, ce_least_(size, row_room));
    for (int i = 0; i < count; i++) {
        if (repeats[i].stride < span)
            return LAYOUT_OVERLAP;
        span += repeats[i].stride * (repeats[i].count - 1);
        span = repeats[i].stride < pitch ? ce_least_(span, row_room) : span;
        span = repeats[i].stride < slice->plane_pitch ? ce_least_(span, plane_room) : span;
    }
    return LAYOUT_APART;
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

static bool stroke_slice(const struct canvas *canvas, const struct slicing *slicing, int64_t start,
                         enum brush brush) {
    struct footprint footprint = slice_footprint(slicing, start);
    FOR_EACH_RUN (run, &footprint)
        if (stroke(canvas, run, brush))
            return true;
    return false;
}

/* Strokes each different slice once. */
static enum layout stroke_slices(const struct canvas *canvas, const struct slicing *slicing,
                                 enum brush brush) {
    struct canvas starts = canvas_over((struct range){0, range_bytes(slicing->range)});
    if (!starts.bits || !canvas->bits) {
        free(starts.bits);
        return LAYOUT_NO_MEMORY;
    }
    int64_t counts[3];
    for (int axis = 0; axis < 3; axis++)
        counts[axis] = slice_stride(&slicing->slice, axis) ? slicing->groups[axis] : 1;
    bool has_met = false;
    for (int64_t i = 0; i < counts[0] * counts[1] * counts[2] && !has_met; i++) {
        int64_t row = i / counts[0];
        int64_t start = ce_slice_start_(slicing->slice, i % counts[0], row % counts[1], row / counts[1]);
        if (!stroke(&starts, (struct range){(uintptr_t)start, (uintptr_t)start + 1}, TEST_AND_PAINT))
            has_met = stroke_slice(canvas, slicing, start, brush);
    }
    free(starts.bits);
    return has_met ? LAYOUT_OVERLAP : LAYOUT_APART;
}

APART static enum layout layout_by_painting(const struct slicing *slicing) {
    struct canvas canvas = canvas_over(slicing->range);
    enum layout layout = stroke_slices(&canvas, slicing, TEST_AND_PAINT);
    free(canvas.bits);
    return layout == LAYOUT_APART ? LAYOUT_TANGLED : layout;
}

enum layout slicing_layout(const struct slicing *slicing) {
    const ce_slice *slice = &slicing->slice;
    bool are_elements =
        slice->stride_x == slice->bytes && !(slice->stride_y | slice->stride_z | slice->pitch);
    if (are_elements || slice_is_whole(slicing->range, slice))
        return LAYOUT_APART;
    enum layout layout = layout_by_nesting(slicing);
    if (layout != LAYOUT_OVERLAP)
        return layout;
    return layout_by_painting(slicing);
}

enum layout slicings_compare(const struct slicing *a, const struct slicing *b) {
    if (slice_is_whole(a->range, &a->slice) && slice_is_whole(b->range, &b->slice))
        return LAYOUT_OVERLAP;
    struct canvas canvas = canvas_over(range_intersection(a->range, b->range));
    enum layout layout = stroke_slices(&canvas, a, PAINT);
    if (layout == LAYOUT_APART)
        layout = stroke_slices(&canvas, b, TEST);
    free(canvas.bits);
    return layout;
}
