/* A set of bytes that is a run, a tile of rows, or a box of planes of rows. */
#ifndef CONTAINERS_FOOTPRINT_H
#define CONTAINERS_FOOTPRINT_H

#include "containers/range_map.h"

/* Rows and planes ascend and share no byte. It has the fewest dimensions that its bytes allow, and one that
 * it lacks has a count of 1 and a pitch of 0. */
struct footprint {
    uintptr_t start;
    size_t bytes; /* of a row; 0 if it is empty */
    size_t rows, pitch;
    size_t planes, plane_pitch;
};

enum { MAX_FOOTPRINT_REMAINS = 6 };

static inline struct footprint footprint_of_range(struct range range) {
    return (struct footprint){range.start, range_is_empty(range) ? 0 : range_bytes(range), 1, 0, 1, 0};
}

static inline bool footprint_is_run(const struct footprint *footprint) {
    return footprint->rows == 1;
}

static inline struct range footprint_hull(const struct footprint *footprint) {
    size_t last_row =
        (footprint->planes - 1) * footprint->plane_pitch + (footprint->rows - 1) * footprint->pitch;
    return (struct range){footprint->start, footprint->start + last_row + footprint->bytes};
}

static inline size_t footprint_bytes(const struct footprint *footprint) {
    return footprint->bytes * footprint->rows * footprint->planes;
}

static inline bool footprints_are_equal(const struct footprint *a, const struct footprint *b) {
    return a->start == b->start && a->bytes == b->bytes && a->rows == b->rows && a->pitch == b->pitch &&
           a->planes == b->planes && a->plane_pitch == b->plane_pitch;
}

/* Makes it the union of `count` copies of itself, `stride` apart. False, with nothing changed, if that is
 * not a footprint. */
bool footprint_repeat(struct footprint *footprint, size_t stride, size_t count);

/* No count is 0, and each pitch that is used steps over all that it repeats. */
struct footprint footprint_of_box(uintptr_t start, size_t bytes, size_t rows, size_t pitch, size_t planes,
                                  size_t plane_pitch);

/* The first row that ends after `address`, or an empty range. */
struct range footprint_next_run(const struct footprint *footprint, uintptr_t address);

#define FOR_EACH_RUN(name, footprint)                                                                        \
    for (struct range name = footprint_next_run(footprint, 0); !range_is_empty(name);                        \
         (name) = footprint_next_run(footprint, (name).end))

/* Whether one of its rows has all of the range. */
static inline bool footprint_covers(const struct footprint *footprint, struct range range) {
    return range_contains(footprint_next_run(footprint, range.start), range);
}

static inline size_t common_divisor(size_t a, size_t b) {
    for (size_t rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}

/* As many whole planes, or whole rows, or else as much of a row, as lie in `range` from the footprint's first
 * byte there. It is empty if there is none. */
struct footprint footprint_part(const struct footprint *footprint, struct range range);

/* All the bytes of a footprint that lie in a range, in five parts at most. */
#define FOR_EACH_PART(name, whole, within)                                                                   \
    for (struct footprint name = footprint_part(whole, within); (name).bytes;                                \
         (name) = footprint_part(whole, (struct range){footprint_hull(&(name)).end, (within).end}))

/* It stops at a size that no pitch has. */
static inline size_t common_multiple(size_t a, size_t b) {
    const size_t huge = (size_t)1 << 62;
    size_t product = 0;
    return __builtin_mul_overflow(a / common_divisor(a, b), b, &product) || product > huge ? huge : product;
}

/* A distance after which its rows start in the same place again; 0 for a run. */
static inline size_t footprint_period(const struct footprint *footprint) {
    return common_divisor(footprint->pitch, footprint->plane_pitch);
}

/* Whether they share a byte. Its time does not depend on their rows, and on their planes only if they differ
 * in the pitch of those. */
bool footprints_overlap(const struct footprint *a, const struct footprint *b);

/* Cuts a part that `hole` covers out of `whole`, and returns how many footprints remain. That part is all
 * that they share if the two lie in one matrix, side by side. -1 if it finds none. */
int footprint_subtract(const struct footprint *whole, const struct footprint *hole,
                       struct footprint remains[MAX_FOOTPRINT_REMAINS]);

#endif
