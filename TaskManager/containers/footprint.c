#include "containers/footprint.h"

static size_t span_of(const struct footprint *footprint) {
    return range_bytes(footprint_hull(footprint));
}

/* The pitch of its last dimension. */
static size_t outer_pitch(const struct footprint *footprint) {
    return footprint->plane_pitch ? footprint->plane_pitch : footprint->pitch;
}

static size_t outer_count(const struct footprint *footprint) {
    return footprint->plane_pitch ? footprint->planes : footprint->rows;
}

/* One plane of a box, or one row of a tile. */
static struct footprint layer_of(const struct footprint *footprint, size_t i) {
    uintptr_t start = footprint->start + i * outer_pitch(footprint);
    return footprint->plane_pitch
               ? (struct footprint){start, footprint->bytes, footprint->rows, footprint->pitch, 1, 0}
               : (struct footprint){start, footprint->bytes, 1, 0, 1, 0};
}

/* The number of the first of some layers, `pitch` apart, that ends after `address`. */
static size_t first_layer_after(uintptr_t first_end, size_t pitch, uintptr_t address) {
    return address < first_end ? 0 : (address - first_end) / pitch + 1;
}

bool footprint_repeat(struct footprint *footprint, size_t stride, size_t count) {
    size_t pitch = outer_pitch(footprint);
    if (count == 1)
        return true;
    if (!pitch && stride <= footprint->bytes)
        footprint->bytes += (count - 1) * stride;
    else if (!pitch)
        footprint->rows = count, footprint->pitch = stride;
    else if (stride <= pitch * outer_count(footprint) && stride % pitch == 0)
        *(footprint->plane_pitch ? &footprint->planes : &footprint->rows) += (count - 1) * (stride / pitch);
    else if (!footprint->plane_pitch && stride >= span_of(footprint))
        footprint->planes = count, footprint->plane_pitch = stride;
    else
        return false;
    return true;
}

struct footprint footprint_of_box(uintptr_t start, size_t bytes, size_t rows, size_t pitch, size_t planes,
                                  size_t plane_pitch) {
    struct footprint footprint = {start, bytes, 1, 0, 1, 0};
    footprint_repeat(&footprint, pitch, rows);
    footprint_repeat(&footprint, plane_pitch, planes);
    return footprint;
}

struct range footprint_next_run(const struct footprint *footprint, uintptr_t address) {
    struct range hull = footprint_hull(footprint);
    if (hull.end <= address || footprint_is_run(footprint))
        return hull.end <= address ? NO_BYTES : hull;
    struct footprint layer = layer_of(footprint, 0);
    layer =
        layer_of(footprint, first_layer_after(footprint_hull(&layer).end, outer_pitch(footprint), address));
    return footprint_next_run(&layer, address);
}

struct footprint footprint_part(const struct footprint *footprint, struct range range) {
    struct range hull = footprint_hull(footprint);
    if (footprint_is_run(footprint) || !ranges_overlap(hull, range))
        return footprint_of_range(range_intersection(hull, range));
    if (range_contains(range, hull))
        return *footprint;
    size_t pitch = outer_pitch(footprint);
    struct footprint layer = layer_of(footprint, 0);
    uintptr_t first_end = footprint_hull(&layer).end;
    size_t first = first_layer_after(first_end, pitch, range.start);
    size_t end = first_layer_after(first_end, pitch, range.end < hull.end ? range.end : hull.end);
    layer = layer_of(footprint, first);
    if (layer.start < range.start || end == first)
        return footprint_part(&layer, range);
    footprint_repeat(&layer, pitch, end - first);
    return layer;
}

/* Whether one of the first `most` multiples of `step` lies from `low` to `high`, modulo `modulus`, where
 * 0 < low <= high < modulus. If none does before they first wrap, the question is after how many wraps one
 * does, which is the same question for smaller numbers, as in Euclid's algorithm. */
static bool has_multiple_in(size_t step, size_t most, size_t modulus, size_t low, size_t high) {
    step %= modulus;
    if (step * most < low)
        return false;
    return (low + step - 1) / step * step <= high ||
           has_multiple_in(modulus, (step * most - low) / modulus, step, step - high % step,
                           step - low % step);
}

/* For tiles whose hulls overlap, of which `a` starts first. Within the hull of `a`, only a row's column tells
 * whether it meets `a`. */
static bool tiles_overlap(const struct footprint *a, const struct footprint *b) {
    size_t width = a->bytes + b->bytes - 1, last_column = (b->start - a->start + b->bytes - 1) % a->pitch;
    if (last_column < width || a->pitch == b->pitch)
        return last_column < width;
    size_t more_rows = (footprint_hull(a).end - 1 - b->start) / b->pitch, low = a->pitch - last_column;
    return has_multiple_in(b->pitch, more_rows < b->rows ? more_rows : b->rows - 1, a->pitch, low,
                           low + width - 1);
}

/* For footprints whose hulls overlap, of which `a` is no run, and starts first if their outer pitches are
 * equal. */
static bool layers_overlap(const struct footprint *a, const struct footprint *b) {
    size_t pitch = outer_pitch(a);
    /* With equal pitches, each later layer of `b` meets those of `a` as its first does. */
    struct footprint other = pitch == outer_pitch(b) ? layer_of(b, 0) : *b, layer = layer_of(a, 0);
    struct range hull = footprint_hull(&other);
    for (size_t i = first_layer_after(footprint_hull(&layer).end, pitch, hull.start);
         i < outer_count(a) && (layer = layer_of(a, i)).start < hull.end; i++)
        if (footprints_overlap(&layer, &other))
            return true;
    return false;
}

bool footprints_overlap(const struct footprint *a, const struct footprint *b) {
    if (!ranges_overlap(footprint_hull(a), footprint_hull(b)))
        return false;
    const struct footprint *first = a->start < b->start ? a : b, *second = first == a ? b : a;
    if (!a->plane_pitch && !b->plane_pitch && a->pitch && b->pitch)
        return tiles_overlap(first, second);
    if (footprint_is_run(a) && footprint_is_run(b))
        return true;
    bool splits_second = outer_pitch(first) != outer_pitch(second) &&
                         (footprint_is_run(first) || (second->plane_pitch > first->plane_pitch));
    return splits_second ? layers_overlap(second, first) : layers_overlap(first, second);
}

/* ---- Subtraction ---- */

enum { COLUMN, ROW, PLANE, DIMENSIONS };

/* A part of a footprint, counted from its start. */
struct corners {
    int64_t from[DIMENSIONS], until[DIMENSIONS];
};

static struct footprint part_of(const struct footprint *whole, const struct corners *part) {
    const int64_t *from = part->from, *until = part->until;
    return footprint_of_box(whole->start + (size_t)from[PLANE] * whole->plane_pitch +
                                (size_t)from[ROW] * whole->pitch + (size_t)from[COLUMN],
                            (size_t)(until[COLUMN] - from[COLUMN]), (size_t)(until[ROW] - from[ROW]),
                            whole->pitch, (size_t)(until[PLANE] - from[PLANE]), whole->plane_pitch);
}

/* How many times the footprint repeats at that pitch. */
static int64_t count_at(const struct footprint *footprint, size_t pitch) {
    return (int64_t)(pitch == footprint->pitch         ? footprint->rows
                     : pitch == footprint->plane_pitch ? footprint->planes
                                                       : 1);
}

/* Narrows `part`, from one dimension down, to the hole that starts `offset` after it. In each dimension the
 * hole may start before the whole does, or after. */
static bool narrow(struct corners *part, const struct footprint *whole, const struct footprint *hole,
                   int dimension, int64_t offset) {
    if (dimension == COLUMN) {
        int64_t end = offset + (int64_t)hole->bytes;
        part->from[COLUMN] = offset > 0 ? offset : 0;
        part->until[COLUMN] = end < (int64_t)whole->bytes ? end : (int64_t)whole->bytes;
        return part->from[COLUMN] < part->until[COLUMN];
    }
    int64_t pitch = (int64_t)(dimension == ROW ? whole->pitch : whole->plane_pitch);
    int64_t count = (int64_t)(dimension == ROW ? whole->rows : whole->planes);
    int64_t below = pitch ? offset / pitch - (offset % pitch < 0) : 0;
    for (int64_t first = below; first <= below + (pitch > 0); first++) {
        int64_t end = first + (pitch ? count_at(hole, (size_t)pitch) : 1);
        part->from[dimension] = first > 0 ? first : 0;
        part->until[dimension] = end < count ? end : count;
        if (part->from[dimension] < part->until[dimension] &&
            narrow(part, whole, hole, dimension - 1, offset - first * pitch))
            return true;
    }
    return false;
}

int footprint_subtract(const struct footprint *whole, const struct footprint *hole,
                       struct footprint remains[MAX_FOOTPRINT_REMAINS]) {
    if (footprint_covers(hole, footprint_hull(whole)))
        return 0;
    struct corners cut, rest = {{0}, {(int64_t)whole->bytes, (int64_t)whole->rows, (int64_t)whole->planes}};
    if (!narrow(&cut, whole, hole, PLANE, (int64_t)(hole->start - whole->start)))
        return -1;
    int count = 0;
    for (int dimension = PLANE; dimension >= COLUMN; dimension--) {
        struct corners before = rest, after = rest;
        before.until[dimension] = rest.from[dimension] = cut.from[dimension];
        after.from[dimension] = rest.until[dimension] = cut.until[dimension];
        if (before.from[dimension] < before.until[dimension])
            remains[count++] = part_of(whole, &before);
        if (after.from[dimension] < after.until[dimension])
            remains[count++] = part_of(whole, &after);
    }
    return count;
}
