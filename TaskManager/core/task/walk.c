/* Each step takes the largest block of the remaining groups whose slices make one footprint. */
#include "core/task/walk.h"

#include <stdlib.h>

/* The slices of a block in the entry's grid, before they are cut short: one box, and how it repeats. */
struct pattern {
    int64_t from[GRID_DIMENSIONS], until[GRID_DIMENSIONS];
    int64_t counts[3]; /* 1 along an axis that the box has taken in */
};

static struct pattern pattern_of(const ce_slice *slice, const struct starts *starts,
                                 const int64_t counts[3]) {
    const int64_t lengths[] = {slice->bytes, slice->rows + !slice->rows, slice->planes + !slice->planes};
    const int64_t halos[] = {slice->halo, slice->halo_rows, slice->halo_planes};
    struct pattern pattern = {.counts = {counts[0], counts[1], counts[2]}};
    for (int dimension = 0; dimension < GRID_DIMENSIONS; dimension++) {
        int64_t limit = starts->limits[dimension], halo = ce_least_(halos[dimension], limit);
        pattern.from[dimension] = starts->first[dimension] - halo;
        pattern.until[dimension] = starts->first[dimension] + ce_least_(lengths[dimension], limit) + halo;
    }
    return pattern;
}

/* Grows the box over an axis if that moves it in one dimension and leaves no gaps. */
static bool take_in(struct pattern *pattern, const struct starts *starts, int axis) {
    const int64_t *steps = starts->steps[axis];
    int dimension = steps[PLANES] ? PLANES : steps[ROWS] ? ROWS : COLUMNS;
    if (pattern->counts[axis] == 1 || !!steps[COLUMNS] + !!steps[ROWS] + !!steps[PLANES] > 1 ||
        llabs(steps[dimension]) > pattern->until[dimension] - pattern->from[dimension])
        return false;
    (steps[dimension] < 0 ? pattern->from : pattern->until)[dimension] +=
        steps[dimension] * (pattern->counts[axis] - 1);
    pattern->counts[axis] = 1;
    return true;
}

/* Cuts the box short at the grid's edges. False if its repeats would not all be cut alike. */
static bool clip(struct pattern *pattern, const struct starts *starts) {
    for (int dimension = 0; dimension < GRID_DIMENSIONS; dimension++) {
        int64_t *from = &pattern->from[dimension], *until = &pattern->until[dimension];
        int64_t lowest = *from, highest = *until;
        for (int axis = 0; axis < 3; axis++) {
            int64_t way = starts->steps[axis][dimension] * (pattern->counts[axis] - 1);
            *(way < 0 ? &lowest : &highest) += way;
        }
        if (highest - lowest > *until - *from && (lowest < 0 || highest > starts->limits[dimension]))
            return false;
        *from = *from > 0 ? *from : 0;
        *until = ce_least_(*until, starts->limits[dimension]);
    }
    return true;
}

static bool flatten(const struct pattern *pattern, const struct slicing *slicing,
                    struct footprint *footprint) {
    enum { REPEATS = GRID_DIMENSIONS + 3 };
    const int64_t pitches[] = {1, slicing->slice.pitch, slicing->slice.plane_pitch};
    int64_t strides[REPEATS], counts[REPEATS], start = 0;
    for (int i = 0; i < GRID_DIMENSIONS; i++) {
        strides[i] = pitches[i];
        counts[i] = pattern->until[i] - pattern->from[i];
        start += pattern->from[i] * pitches[i];
    }
    for (int axis = 0, i = GRID_DIMENSIONS; axis < 3; axis++, i++) {
        counts[i] = pattern->counts[axis];
        int64_t stride = counts[i] > 1 ? slice_stride(&slicing->slice, axis) : 0;
        strides[i] = llabs(stride);
        start += stride < 0 ? stride * (counts[i] - 1) : 0;
    }
    *footprint = (struct footprint){slicing->range.start + (uintptr_t)start, 1, 1, 0, 1, 0};
    for (;;) {
        int shortest = -1;
        for (int i = 0; i < REPEATS; i++)
            shortest = counts[i] > 1 && (shortest < 0 || strides[i] < strides[shortest]) ? i : shortest;
        if (shortest < 0) /* a buffer may end within a row, which each slice meets in its own way */
            return footprint_hull(footprint).end <= slicing->range.end;
        if (!footprint_repeat(footprint, (size_t)strides[shortest], (size_t)counts[shortest]))
            return false;
        counts[shortest] = 1;
    }
}

/* Sets the walk's footprint to that of a block from its next group on, unless that block has none. */
static bool try_block(struct walk *walk, const int64_t counts[3]) {
    const struct slicing *slicing = &walk->slicing;
    int64_t start = ce_slice_start_(slicing->slice, walk->next[0], walk->next[1], walk->next[2]);
    if (counts[0] * counts[1] * counts[2] == 1)
        return walk->footprint = slice_footprint(slicing, start), true;
    struct starts starts;
    if (!slicing_find_starts(slicing, start, counts, &starts))
        return false;
    struct pattern pattern = pattern_of(&slicing->slice, &starts, counts);
    while (take_in(&pattern, &starts, 0) || take_in(&pattern, &starts, 1) || take_in(&pattern, &starts, 2))
        ;
    struct footprint footprint;
    if (!clip(&pattern, &starts) || !flatten(&pattern, slicing, &footprint))
        return false;
    return walk->footprint = footprint, true;
}

/* Finds a large count along `axis` with which the block has a footprint. False if even 1 has none. */
static bool fit_block(struct walk *walk, int64_t counts[3], int axis) {
    int64_t good = 0, bad = counts[axis] = walk->counts[axis] - walk->next[axis];
    if (try_block(walk, counts))
        return true;
    while (bad - good > 1) {
        counts[axis] = ce_least_(good ? 2 * good : 1, good + (bad - good) / 2);
        *(try_block(walk, counts) ? &good : &bad) = counts[axis];
    }
    counts[axis] = good ? good : 1;
    return good > 0;
}

void walk_take_slices(struct walk *walk) {
    const int *axes = walk->axes;
    int level = walk->next[axes[2]] ? 2 : walk->next[axes[1]] ? 1 : 0;
    int64_t counts[3];
    for (int i = 0; i < 3; i++)
        counts[axes[i]] = i < level ? 1 : walk->counts[axes[i]];
    while (!fit_block(walk, counts, axes[level]) && level < 2)
        level++;
    walk->next[axes[level]] += counts[axes[level]];
    for (; level > 0 && walk->next[axes[level]] == walk->counts[axes[level]]; level--) {
        walk->next[axes[level]] = 0;
        walk->next[axes[level - 1]]++;
    }
    if (walk->next[axes[0]] == walk->counts[axes[0]])
        walk->state = WALK_ENDED;
}

/* Whether they are runs that touch or overlap, along one axis, as in most launches. */
static bool leave_no_gaps(const struct slicing *slicing) {
    const ce_slice *slice = &slicing->slice;
    return !slice->pitch && !slice->stride_z && !(slice->stride_x && slice->stride_y) &&
           (uint64_t)(slice->stride_x | slice->stride_y) <= (uint64_t)slice->bytes;
}

/* The longest axis goes innermost, so that slices which make no one footprint make few. */
void walk_slices(struct walk *walk, const struct slicing *slicing, int axis, struct piece piece) {
    if (leave_no_gaps(slicing)) {
        walk_footprint(walk, footprint_of_range(slicing_hull(slicing, axis, piece)));
        return;
    }
    walk->state = WALK_OF_SLICES;
    walk->slicing = *slicing;
    walk->slicing.slice.offset += piece.first * slice_stride(&slicing->slice, axis);
    for (int i = 0; i < 3; i++) {
        int64_t count = i == axis && piece.end ? piece.end - piece.first : slicing->groups[i];
        walk->counts[i] = slice_stride(&slicing->slice, i) ? count : 1;
        walk->next[i] = 0;
        int at = i;
        for (; at > 0 && walk->counts[walk->axes[at - 1]] > walk->counts[i]; at--)
            walk->axes[at] = walk->axes[at - 1];
        walk->axes[at] = i;
    }
}
