#include "device/packing.h"

#include "os/memory.h"
#include "tuning.h"

/* A place, a step or a size in a matrix. */
struct vector {
    int64_t at[GRID_DIMENSIONS];
};

static int64_t pitch_along(const struct footprint *matrix, int dimension) {
    return (int64_t)(dimension == COLUMNS ? 1 : dimension == ROWS ? matrix->pitch : matrix->plane_pitch);
}

static struct vector size_of(const struct footprint *footprint) {
    return (struct vector){{(int64_t)footprint->bytes, (int64_t)footprint->rows, (int64_t)footprint->planes}};
}

/* Every element has the sign of the distance. */
static struct vector vector_in(const struct footprint *matrix, int64_t distance) {
    struct vector vector = {{0}};
    for (int dimension = PLANES; dimension >= COLUMNS; dimension--) {
        int64_t pitch = pitch_along(matrix, dimension);
        vector.at[dimension] = pitch ? distance / pitch : 0;
        distance -= vector.at[dimension] * pitch;
    }
    return vector;
}

static int64_t distance_of(struct vector vector, struct pitches pitches) {
    return vector.at[COLUMNS] + vector.at[ROWS] * (int64_t)pitches.row +
           vector.at[PLANES] * (int64_t)pitches.plane;
}

static struct pitches pitches_of(const struct footprint *footprint) {
    return (struct pitches){footprint->pitch, footprint->plane_pitch};
}

/* The size of the box around a part, if its rows do not wrap in the matrix. */
static struct vector size_in(const struct footprint *matrix, const struct footprint *part) {
    struct vector size = {{(int64_t)part->bytes, 1, 1}}, row = vector_in(matrix, (int64_t)part->pitch),
                  plane = vector_in(matrix, (int64_t)part->plane_pitch);
    for (int i = 0; i < GRID_DIMENSIONS; i++)
        size.at[i] += (int64_t)(part->rows - 1) * row.at[i] + (int64_t)(part->planes - 1) * plane.at[i];
    return size;
}

/* ---- One storage ---- */

size_t packing_grain(const struct footprint *span, size_t grain) {
    return footprint_is_run(span)
               ? grain
               : common_multiple(grain, common_divisor(span->bytes, footprint_period(span)));
}

struct packing packing_of(struct footprint footprint, size_t grain) {
    size_t lead = footprint.start % DEVICE_ALIGNMENT, mirrored = range_bytes(footprint_hull(&footprint));
    struct footprint packed = footprint;
    /* Rows stay as aligned as they are on the host, as far as that costs little. */
    for (size_t alignment = common_divisor(footprint_period(&footprint), DEVICE_ALIGNMENT);; alignment /= 2) {
        packed.pitch = round_up(footprint.bytes, common_multiple(grain, alignment));
        if (packed.pitch <= footprint.bytes + footprint.bytes / 2 || alignment == 1)
            break;
    }
    packed.plane_pitch = footprint.rows * packed.pitch;
    if (footprint_period(&footprint) % grain == 0 && packed.pitch <= footprint.pitch &&
        range_bytes(footprint_hull(&packed)) < mirrored - mirrored / 4)
        return (struct packing){footprint, pitches_of(&packed), lead + range_bytes(footprint_hull(&packed))};
    return (struct packing){footprint_of_range(footprint_hull(&footprint)), {0, 0}, lead + mirrored};
}

bool packing_suits(const struct packing *packing, const struct footprint *span) {
    struct pitches pitches;
    return packing_locate(packing, span, &(size_t){0}, &pitches) &&
           (footprint_is_run(&packing->host) ||
            common_divisor(pitches.row, pitches.plane) % packing_grain(span, 1) == 0);
}

bool packing_locate(const struct packing *packing, const struct footprint *part, size_t *offset,
                    struct pitches *pitches) {
    const struct footprint *whole = &packing->host;
    if (!range_contains(footprint_hull(whole), footprint_hull(part)))
        return false;
    size_t lead = whole->start % DEVICE_ALIGNMENT;
    *offset = lead + (part->start - whole->start);
    *pitches = pitches_of(part);
    if (footprint_is_run(whole))
        return true;
    struct vector first = vector_in(whole, (int64_t)(part->start - whole->start)),
                  size = size_in(whole, part);
    for (int i = 0; i < GRID_DIMENSIONS; i++)
        if (first.at[i] + size.at[i] > size_of(whole).at[i])
            return false;
    *offset = lead + (size_t)distance_of(first, packing->pitches);
    *pitches =
        (struct pitches){(size_t)distance_of(vector_in(whole, (int64_t)part->pitch), packing->pitches),
                         (size_t)distance_of(vector_in(whole, (int64_t)part->plane_pitch), packing->pitches)};
    return true;
}

/* ---- Storages that grow ---- */

/* The box with that corner, counted from the start of the matrix. It has no bytes if it would overlap itself.
 */
static struct footprint box_in(const struct footprint *matrix, struct vector corner, struct vector size) {
    int64_t distance = distance_of(corner, pitches_of(matrix));
    struct footprint plane = {0, (size_t)size.at[COLUMNS], (size_t)size.at[ROWS], matrix->pitch, 1, 0};
    if ((distance < 0 && (uintptr_t)-distance > matrix->start) ||
        (plane.rows > 1 && plane.bytes > plane.pitch) ||
        (size.at[PLANES] > 1 && footprint_hull(&plane).end > matrix->plane_pitch))
        return footprint_of_range(NO_BYTES);
    return footprint_of_box(matrix->start + (uintptr_t)distance, plane.bytes, plane.rows, plane.pitch,
                            (size_t)size.at[PLANES], matrix->plane_pitch);
}

bool packing_holds(const struct footprint *whole, const struct footprint *part) {
    return whole->bytes > 0 &&
           packing_locate(&(struct packing){.host = *whole}, part, &(size_t){0}, &(struct pitches){0});
}

struct footprint packing_bound(const struct footprint *a, const struct footprint *b) {
    if (packing_holds(a, b) || packing_holds(b, a))
        return packing_holds(a, b) ? *a : *b;
    if ((b->planes > 1) != (a->planes > 1) ? b->planes > 1 : b->pitch && (!a->pitch || b->pitch < a->pitch))
        return packing_bound(b, a);
    struct vector ours = size_of(a), theirs = size_in(a, b), corner, size;
    int64_t distance = (int64_t)(b->start - a->start);
    for (int dimension = PLANES; dimension >= COLUMNS; dimension--) {
        /* In the row, or the plane, that brings the middles of the two closest together. */
        struct vector lead = {{0}};
        for (int inner = COLUMNS; inner < dimension; inner++)
            lead.at[inner] = theirs.at[inner] - ours.at[inner];
        int64_t pitch = pitch_along(a, dimension), apart = distance + distance_of(lead, pitches_of(a)) / 2;
        int64_t first = pitch ? (apart + (apart < 0 ? -pitch : pitch) / 2) / pitch : 0;
        distance -= first * pitch;
        corner.at[dimension] = ce_least_(first, 0);
        size.at[dimension] =
            -ce_least_(-ours.at[dimension], -first - theirs.at[dimension]) - corner.at[dimension];
    }
    struct footprint box = box_in(a, corner, size);
    return packing_holds(&box, a) && packing_holds(&box, b)
               ? box
               : footprint_of_range(range_hull(footprint_hull(a), footprint_hull(b)));
}

struct footprint packing_add_room(const struct footprint *grown, const struct footprint *old, int side) {
    struct vector before = vector_in(grown, (int64_t)(old->start - grown->start)), was = size_in(grown, old);
    struct vector corner = {{0}}, size = size_of(grown);
    for (int i = 0; i < GRID_DIMENSIONS; i++) {
        int64_t growth = side < 0 ? before.at[i] : size.at[i] - before.at[i] - was.at[i];
        int64_t room = growth > 0 && growth < was.at[i] / 2 ? was.at[i] / 2 - growth : 0;
        corner.at[i] = side < 0 ? -room : 0;
        size.at[i] += room;
    }
    struct footprint box = box_in(grown, corner, size);
    return packing_holds(&box, grown) ? box : *grown;
}

/* ---- Entries ---- */

/* Some of a tile's rows, or of a box's planes, with the entry's own pitches. */
static struct footprint layers_within(const ce_slice *slice, struct range entry, struct range hull) {
    size_t pitch = (size_t)(slice->plane_pitch ? slice->plane_pitch : slice->pitch);
    size_t first = (hull.start - entry.start) / pitch,
           count = (hull.end - 1 - entry.start) / pitch + 1 - first;
    return (struct footprint){entry.start + first * pitch,
                              (size_t)slice->width_,
                              slice->plane_pitch ? (size_t)slice->height_ : count,
                              (size_t)slice->pitch,
                              slice->plane_pitch ? count : 1,
                              (size_t)slice->plane_pitch};
}

struct footprint packing_span_of(struct ce_task *task, struct access access) {
    struct range hull = NO_BYTES;
    FOR_EACH_FOOTPRINT (walk, task, access)
        hull = range_hull(hull, footprint_hull(&walk.footprint));
    ce_slice slice = task_slice(task, access.list, access.i);
    if (!slice_is_in_tile(&slice))
        return footprint_of_range(hull);
    struct footprint layers = layers_within(&slice, access.entry, hull);
    return footprint_of_box(layers.start, layers.bytes, layers.rows, layers.pitch, layers.planes,
                            layers.plane_pitch);
}

/* An offset in a tile or a box, at other pitches. */
static int64_t repitch(const struct footprint *layers, int64_t offset, struct pitches pitches) {
    return distance_of(vector_in(layers, offset), pitches);
}

void packing_place_entry(const struct packing *packing, const struct footprint *span, struct range host,
                         const int64_t groups[3], struct call_entry *entry) {
    ce_slice *slice = &entry->slice;
    bool is_packed = slice_is_in_tile(slice) && !footprint_is_run(&packing->host);
    struct footprint part = is_packed ? layers_within(slice, host, footprint_hull(span)) : *span;
    struct pitches pitches = {0, 0};
    packing_locate(packing, &part, &entry->at.offset, &pitches);
    entry->placed = range_of((void *)(part.start - host.start), range_bytes(footprint_hull(&part)));
    if (is_packed) {
        pitches = (struct pitches){part.rows > 1 ? pitches.row : part.pitch,
                                   part.planes > 1 ? pitches.plane : part.plane_pitch};
        int64_t *strides[] = {&slice->stride_x, &slice->stride_y, &slice->stride_z};
        int64_t first = repitch(&part, slice->offset, pitches);
        for (int axis = 0; axis < 3; axis++) /* the slices of a tile keep to its rows and planes */
            *strides[axis] =
                groups[axis] > 1 ? repitch(&part, slice->offset + *strides[axis], pitches) - first : 0;
        slice->offset = first;
        slice->pitch = (int64_t)pitches.row;
        slice->plane_pitch = (int64_t)pitches.plane;
        entry->size = (size_t)repitch(&part, (int64_t)entry->size - 1, pitches) + 1;
        entry->placed = (struct range){(size_t)repitch(&part, (int64_t)entry->placed.start, pitches),
                                       (size_t)repitch(&part, (int64_t)entry->placed.end - 1, pitches) + 1};
    }
    entry->at.offset -= entry->placed.start;
}
