#include "containers/footprint_map.h"

#include "os/error.h"

#include <stdlib.h>
#include <string.h>

/* Two pitches share a fold at their least common multiple, unless that takes more columns than this. */
enum { MAX_REPEATED_COLUMNS = 4096 };

/* A byte has the value of the column with its address modulo the pitch. Neighbours differ. */
struct fold {
    size_t pitch, count, capacity;
    uint64_t columns[];
};

struct column {
    size_t end;
    uint64_t value[];
};

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* ---- Values ---- */

static const void *unless_zero(const struct footprint_map *map, const uint64_t *value) {
    for (size_t i = 0; value && i < footprint_map_value_bytes(map) / sizeof *value; i++)
        if (value[i])
            return value;
    return NULL;
}

static bool are_equal(const struct footprint_map *map, const void *a, const void *b) {
    return a && b ? memcmp(a, b, footprint_map_value_bytes(map)) == 0 : !unless_zero(map, a ? a : b);
}

static void assign(const struct footprint_map *map, void *to, const void *value) {
    if (value)
        memcpy(to, value, footprint_map_value_bytes(map));
    else
        memset(to, 0, footprint_map_value_bytes(map));
}

/* ---- Folds ---- */

static size_t column_bytes(const struct footprint_map *map) {
    return sizeof(struct column) + footprint_map_value_bytes(map);
}

static struct column *column_at(const struct footprint_map *map, struct fold *fold, size_t i) {
    return (struct column *)((char *)fold->columns + i * column_bytes(map));
}

/* The number of the column with that offset, which is below the pitch. */
static size_t find_column(const struct footprint_map *map, struct fold *fold, size_t offset) {
    size_t low = 0, high = fold->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (column_at(map, fold, middle)->end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The stretch's values at a pitch that is a multiple of its own, with room for more columns. NULL if memory
 * runs out. */
static struct fold *fold_anew(const struct footprint_map *map, const struct stretch *stretch, size_t pitch) {
    struct fold *old = stretch->fold;
    size_t repeats = old ? pitch / old->pitch : 1, count = old ? old->count : 1;
    size_t capacity = repeats * count + repeats * count / 2 + 4;
    struct fold *fold = malloc(sizeof *fold + capacity * column_bytes(map));
    if (!fold)
        return NULL;
    *fold = (struct fold){pitch, 0, capacity};
    for (size_t i = 0; i < repeats * count; i++) {
        const struct column *from = old ? column_at(map, old, i % count) : NULL;
        bool goes_on = from && i > 0 && i % count == 0 &&
                       are_equal(map, from->value, column_at(map, old, count - 1)->value);
        fold->count += !goes_on;
        column_at(map, fold, fold->count - 1)->end = from ? i / count * old->pitch + from->end : pitch;
        assign(map, column_at(map, fold, fold->count - 1)->value, from ? from->value : stretch->value);
    }
    return fold;
}

/* Makes a column start at `offset`, and returns its number. It needs room for one more. */
static size_t cut_column(const struct footprint_map *map, struct fold *fold, size_t offset) {
    if (offset == 0 || offset == fold->pitch)
        return offset ? fold->count : 0;
    size_t i = find_column(map, fold, offset - 1);
    if (column_at(map, fold, i)->end != offset) {
        memmove(column_at(map, fold, i + 1), column_at(map, fold, i),
                (fold->count++ - i) * column_bytes(map));
        column_at(map, fold, i)->end = offset;
    }
    return i + 1;
}

/* It needs room for two more columns. */
static void set_columns(const struct footprint_map *map, struct fold *fold, struct range offsets,
                        const void *value) {
    size_t first = cut_column(map, fold, offsets.start), last = cut_column(map, fold, offsets.end) - 1;
    first -= first > 0 && are_equal(map, column_at(map, fold, first - 1)->value, value);
    last += last + 1 < fold->count && are_equal(map, column_at(map, fold, last + 1)->value, value);
    assign(map, column_at(map, fold, last)->value, value);
    memmove(column_at(map, fold, first), column_at(map, fold, last),
            (fold->count - last) * column_bytes(map));
    fold->count -= last - first;
}

/* The column whose value all of a folded stretch has, or NULL. One shorter than its pitch has only some. */
static const struct column *sole_column(const struct footprint_map *map, const struct stretch *stretch) {
    struct fold *fold = stretch->fold;
    struct column *first = column_at(map, fold, 0);
    if (fold->count == 1 || range_bytes(stretch->range) >= fold->pitch)
        return fold->count == 1 ? first : NULL;
    size_t start = stretch->range.start % fold->pitch, end = start + range_bytes(stretch->range);
    const struct column *column = column_at(map, fold, find_column(map, fold, start));
    bool wraps_alike = column->end == fold->pitch && end <= fold->pitch + first->end &&
                       are_equal(map, column->value, first->value);
    return end <= column->end || wraps_alike ? column : NULL;
}

/* ---- Stretches ---- */

static struct stretch *stretch_at(struct footprint_map *map, uintptr_t address) {
    return range_map_first(&map->stretches, (struct range){address, address + 1});
}

/* Unfolds a stretch that has one value, and erases it if that is zeros. NULL if it is gone. */
static struct stretch *settle(struct footprint_map *map, struct stretch *stretch) {
    const struct column *column = stretch->fold ? sole_column(map, stretch) : NULL;
    if (column) {
        assign(map, stretch->value, column->value);
        free(stretch->fold);
        stretch->fold = NULL;
    }
    if (stretch->fold || unless_zero(map, stretch->value))
        return stretch;
    range_map_erase(&map->stretches, stretch);
    return NULL;
}

/* Cuts a folded stretch that straddles `address`. The range map would leave both halves the same fold. */
static bool cut_folded(struct footprint_map *map, uintptr_t address) {
    struct stretch *back = stretch_at(map, address);
    if (!back || !back->fold || back->range.start == address)
        return true;
    struct fold *fold = fold_anew(map, back, back->fold->pitch);
    struct stretch *front =
        fold ? range_map_piece(&map->stretches, (struct range){back->range.start, address}) : NULL;
    if (!front)
        return free(fold), false;
    front->fold = fold;
    settle(map, front);
    settle(map, back);
    return true;
}

static void absorb(struct footprint_map *map, struct stretch *left, struct stretch *right) {
    free(left->fold);
    range_map_absorb(&map->stretches, left, right);
}

/* Merges the stretches that meet at `address`, if they are alike. */
static void merge_at(struct footprint_map *map, uintptr_t address) {
    struct stretch *left = stretch_at(map, address - 1), *right = stretch_at(map, address);
    if (!left || !right || left == right || !left->fold != !right->fold)
        return;
    const struct fold *a = left->fold, *b = right->fold;
    if (a ? a->count == b->count && memcmp(a->columns, b->columns, a->count * column_bytes(map)) == 0
          : are_equal(map, left->value, right->value))
        absorb(map, left, right);
}

static bool erase_run(struct footprint_map *map, struct range range) {
    for (struct stretch *stretch; (stretch = range_map_first(&map->stretches, range));) {
        if (!range_contains(range, stretch->range) &&
            !(stretch = range_map_piece(&map->stretches, range_intersection(range, stretch->range))))
            return false;
        free(stretch->fold);
        range_map_erase(&map->stretches, stretch);
    }
    return true;
}

/* The run becomes one stretch, and stays apart from its neighbours, so that it can be recalled. */
static bool replace_run(struct footprint_map *map, struct range range, const void *value) {
    if (!cut_folded(map, range.start) || !cut_folded(map, range.end))
        return false;
    if (!value)
        return erase_run(map, range);
    for (struct stretch *previous = NULL, *stretch; !range_is_empty(range); previous = stretch) {
        if (!(stretch = range_map_cut(&map->stretches, range)))
            return false;
        free(stretch->fold);
        stretch->fold = NULL;
        assign(map, stretch->value, value);
        if (previous)
            absorb(map, previous, stretch);
        range.start = stretch->range.end;
    }
    return true;
}

/* ---- Setting ---- */

/* Sets the same offsets in some rows. The rows start at multiples of the pitch, so that tiles side by side
 * share a stretch. The bytes lie in one stretch, whose pitch divides this one, or in one gap. */
static bool set_in_rows(struct footprint_map *map, struct range rows, size_t pitch, struct range offsets,
                        const void *value) {
    uintptr_t first = rows.start + offsets.start;
    struct stretch *stretch = range_map_first(&map->stretches, (struct range){first, rows.end});
    if (stretch && stretch->range.start <= first) {
        rows = range_intersection(rows, stretch->range);
    } else {
        rows.end = stretch ? stretch->range.start : rows.end;
        for (const struct stretch *before;
             (before = range_map_first(&map->stretches, (struct range){rows.start, first}));)
            rows.start = before->range.end;
    }
    if (!cut_folded(map, rows.start) || !cut_folded(map, rows.end) ||
        !(stretch = range_map_piece(&map->stretches, rows)))
        return false;
    struct fold *fold = stretch->fold;
    if (!fold || fold->pitch != pitch || fold->count + 2 > fold->capacity) {
        if (!(fold = fold_anew(map, stretch, pitch)))
            return settle(map, stretch), false;
        free(stretch->fold);
        stretch->fold = fold;
    }
    set_columns(map, fold, offsets, value);
    settle(map, stretch);
    merge_at(map, rows.start);
    merge_at(map, rows.end);
    return true;
}

struct change {
    struct footprint_map *map;
    const void *value;
};

static bool set_rows_apart(const struct change *change, const struct footprint *part) {
    FOR_EACH_RUN (range, part) {
        struct footprint run = footprint_of_range(range);
        if (!footprint_map_set(change->map, &run, change->value))
            return false;
    }
    return true;
}

/* Sets a part that a visit has found. A box goes plane by plane, and a tile whose rows cross a multiple of
 * its pitch in two halves. */
static bool set_part(void *context, const struct footprint *part, const void *old) {
    const struct change *change = context;
    struct footprint_map *map = change->map;
    if (are_equal(map, old, change->value))
        return true;
    const struct stretch *stretch = stretch_at(map, part->start);
    const struct fold *fold = stretch ? stretch->fold : NULL;
    if (footprint_is_run(part) && !fold)
        return replace_run(map, footprint_hull(part), change->value);
    size_t pitch = footprint_is_run(part) ? fold->pitch : part->pitch, offset = part->start % pitch;
    if (fold && pitch != fold->pitch && pitch / fold->pitch * fold->count > MAX_REPEATED_COLUMNS)
        return set_rows_apart(change, part);
    size_t bytes = least(part->bytes, pitch - offset);
    if (part->planes == 1 && bytes == part->bytes)
        return set_in_rows(map, range_of((void *)(part->start - offset), part->rows * pitch), pitch,
                           (struct range){offset, offset + bytes}, change->value);
    for (size_t plane = 0; plane < part->planes; plane++) {
        struct footprint left = {part->start + plane * part->plane_pitch, bytes, part->rows, pitch, 1, 0};
        struct footprint right = {left.start + bytes, part->bytes - bytes, part->rows, pitch, 1, 0};
        if (!footprint_map_set(map, &left, change->value) || !footprint_map_set(map, &right, change->value))
            return false;
    }
    return true;
}

bool footprint_map_set(struct footprint_map *map, const struct footprint *footprint, const void *value) {
    if (footprint->bytes == 0)
        return true;
    value = unless_zero(map, value);
    void *recalled = value ? footprint_map_recall(map, footprint) : NULL;
    if (recalled)
        return assign(map, recalled, value), true;
    if (footprint_is_run(footprint)) {
        const struct stretch *stretch = stretch_at(map, footprint->start);
        if (!stretch || !stretch->fold || footprint->bytes >= stretch->fold->pitch)
            return replace_run(map, footprint_hull(footprint), value);
    }
    return footprint_map_visit(map, footprint, set_part, &(struct change){map, value});
}

/* ---- Visiting ---- */

struct visit {
    struct footprint_map *map;
    part_visitor *visitor;
    void *context;
};

/* For a part whose rows all start at one offset in the fold. */
static bool visit_columns(const struct visit *visit, const struct stretch *stretch, struct footprint rest) {
    struct footprint_map *map = visit->map;
    for (size_t pitch = stretch->fold->pitch;;) {
        size_t offset = rest.start % pitch;
        const struct column *column = column_at(map, stretch->fold, find_column(map, stretch->fold, offset));
        struct footprint part = rest;
        part.bytes = least(rest.bytes, column->end - offset);
        if (!visit->visitor(visit->context, &part, unless_zero(map, column->value)))
            return false;
        rest.start += part.bytes;
        if ((rest.bytes -= part.bytes) == 0)
            return true;
        stretch = stretch_at(map, rest.start); /* the visitor may have changed it */
        if (!stretch || !stretch->fold || stretch->fold->pitch != pitch ||
            stretch->range.end < footprint_hull(&rest).end)
            return footprint_map_visit(map, &rest, visit->visitor, visit->context);
    }
}

/* Every `step`-th row of a tile, from each of the first rows in turn. */
static bool visit_alternate_rows(const struct visit *visit, const struct footprint *tile, size_t step) {
    for (size_t row = 0; row < step; row++) {
        struct footprint some = {tile->start + row * tile->pitch,
                                 tile->bytes,
                                 (tile->rows - row + step - 1) / step,
                                 step * tile->pitch,
                                 1,
                                 0};
        if (!footprint_map_visit(visit->map, &some, visit->visitor, visit->context))
            return false;
    }
    return true;
}

/* Visits the front of a part of a folded stretch, and leaves in *part how much that was. */
static bool visit_folded(const struct visit *visit, const struct stretch *stretch, struct footprint *part) {
    size_t pitch = stretch->fold->pitch;
    if (part->planes > 1 && (part->plane_pitch % pitch || part->pitch % pitch)) {
        part->planes = 1;
        part->plane_pitch = 0;
    }
    size_t step = pitch / common_divisor(pitch, part->pitch % pitch);
    if (step > 1 && part->rows >= 2 * step && step <= MAX_REPEATED_COLUMNS)
        return visit_alternate_rows(visit, part, step);
    if (step > 1 || part->bytes / pitch > part->rows)
        *part = footprint_of_range(range_of((void *)part->start, part->bytes));
    if (footprint_is_run(part) && part->bytes >= 2 * pitch)
        *part = (struct footprint){part->start, pitch, part->bytes / pitch, pitch, 1, 0};
    return visit_columns(visit, stretch, *part);
}

bool footprint_map_visit(struct footprint_map *map, const struct footprint *footprint, part_visitor *visitor,
                         void *context) {
    /* Rows that cross a multiple of their pitch go in two halves. Or else setting one row would cut a stretch
     * in the middle of the next, and so on through them all. */
    size_t before = footprint->pitch ? footprint->pitch - footprint->start % footprint->pitch : SIZE_MAX;
    if (before < footprint->bytes) {
        struct footprint left = *footprint, right = *footprint;
        left.bytes = before;
        right.start += before;
        right.bytes -= before;
        return footprint_map_visit(map, &left, visitor, context) &&
               footprint_map_visit(map, &right, visitor, context);
    }
    const struct visit visit = {map, visitor, context};
    struct range rest = footprint_hull(footprint);
    for (struct footprint part; (part = footprint_part(footprint, rest)).bytes;
         rest.start = footprint_hull(&part).end) {
        struct range hull = footprint_hull(&part);
        const struct stretch *stretch = range_map_first(&map->stretches, hull);
        bool is_inside = stretch && stretch->range.start <= part.start;
        uintptr_t end = !stretch ? hull.end : is_inside ? stretch->range.end : stretch->range.start;
        if (end < hull.end)
            part = footprint_part(footprint, (struct range){part.start, end});
        if (!(is_inside && stretch->fold ? visit_folded(&visit, stretch, &part)
                                         : visitor(context, &part, is_inside ? stretch->value : NULL)))
            return false;
    }
    return true;
}

static bool free_fold(void *stretch, void *context) {
    free(((struct stretch *)stretch)->fold);
    return false;
}

void footprint_map_clear(struct footprint_map *map) {
    range_map_filter(&map->stretches, free_fold, NULL);
}

void footprint_map_close(struct footprint_map *map) {
    footprint_map_clear(map);
    range_map_close(&map->stretches);
}
