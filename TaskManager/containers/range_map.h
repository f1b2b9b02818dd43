/* Disjoint byte ranges in address order, each with the caller's data: a B+ tree behind a small hash. */
#ifndef CONTAINERS_RANGE_MAP_H
#define CONTAINERS_RANGE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of each item. Only the map changes it. */
struct range {
    uintptr_t start, end;
};

static inline struct range range_of(const void *address, size_t bytes) {
    return (struct range){(uintptr_t)address, (uintptr_t)address + bytes};
}

static inline size_t range_bytes(struct range range) {
    return range.end - range.start;
}

static inline bool range_is_empty(struct range range) {
    return range.start >= range.end;
}

static inline struct range range_intersection(struct range a, struct range b) {
    return (struct range){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

static inline struct range range_hull(struct range a, struct range b) {
    return (struct range){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

static inline bool ranges_overlap(struct range a, struct range b) {
    return !range_is_empty(range_intersection(a, b));
}

static inline bool range_contains(struct range outer, struct range inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}

#define NO_BYTES ((struct range){UINTPTR_MAX, 0})
#define ALL_BYTES ((struct range){0, UINTPTR_MAX})

/* Zeroed, with `item_bytes` set, it is an empty map. */
struct range_map {
    size_t item_bytes, count;
    struct range **by_start; /* recent items; NULL until the first */
    int hash_shift;
    int tree_hash_bits; /* 0 for the usual size, which stays in the cache */
    struct range_node *root;
    int height;
    /* The leaf last visited, which holds the items that end in (low, high]. */
    struct range_node *finger;
    uintptr_t low, high;
    void *spare_items;
};

static inline struct range **range_hash_slot(const struct range_map *map, uintptr_t start) {
    return &map->by_start[((uint64_t)start * UINT64_C(0x9E3779B97F4A7C15)) >> map->hash_shift];
}

/* The item with just this range, if range_map_piece has lately returned it; or else NULL. */
static inline void *range_map_recall(const struct range_map *map, struct range range) {
    struct range *item = map->by_start ? *range_hash_slot(map, range.start) : NULL;
    return item && item->start == range.start && item->end == range.end ? item : NULL;
}

/* The first item that overlaps `range`, or NULL. */
void *range_map_first(struct range_map *map, struct range range);

/* The item that starts at range.start and ends within `range`, which must not be empty. Splits an item
 * into equal copies, or fills a gap with a zeroed one, as needed. NULL if memory runs out. */
void *range_map_piece(struct range_map *map, struct range range);

/* The same, with a shortcut for a range that is one item. */
static inline void *range_map_cut(struct range_map *map, struct range range) {
    void *item = range_map_recall(map, range);
    return item ? item : range_map_piece(map, range);
}

/* Erases `left`, and extends `right`, its neighbour, over it. */
void range_map_absorb(struct range_map *map, void *left, void *right);

void range_map_erase(struct range_map *map, void *item);

/* Erases each item for which `keep` is false, or all if it is NULL. `keep` must leave the map alone. */
void range_map_filter(struct range_map *map, bool (*keep)(void *item, void *context), void *context);

/* These two use a map as a set of bytes. The first joins neighbours, and is false if memory runs out; the
 * second then removes too much. */
bool range_set_add(struct range_map *map, struct range range);
void range_set_remove(struct range_map *map, struct range range);

void range_map_close(struct range_map *map);

#endif
