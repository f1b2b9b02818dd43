/* Gives each byte a small value, which starts as zeros. A tile costs the same whatever its rows: the map is a
 * range map of stretches, and a *folded* stretch has columns of values that repeat at a pitch. Only where
 * pitches are ill-matched does a tile go row by row. */
#ifndef CONTAINERS_FOOTPRINT_MAP_H
#define CONTAINERS_FOOTPRINT_MAP_H

#include "containers/footprint.h"

struct stretch {
    struct range range;
    struct fold *fold; /* or NULL, and then `value` holds for all of it */
    uint64_t value[];
};

struct footprint_map {
    struct range_map stretches;
};

/* An empty map. Values are compared as bytes, and `value_bytes` is a multiple of 8. */
static inline struct footprint_map footprint_map_of(size_t value_bytes) {
    return (struct footprint_map){{.item_bytes = sizeof(struct stretch) + value_bytes}};
}

static inline size_t footprint_map_value_bytes(const struct footprint_map *map) {
    return map->stretches.item_bytes - sizeof(struct stretch);
}

static inline bool footprint_map_is_empty(const struct footprint_map *map) {
    return map->stretches.count == 0;
}

void footprint_map_clear(struct footprint_map *map);
void footprint_map_close(struct footprint_map *map);

/* A shortcut: the value of a run that has lately been set as a whole, or else NULL. It may be changed in
 * place, to anything but zeros. */
static inline void *footprint_map_recall(const struct footprint_map *map, const struct footprint *footprint) {
    struct stretch *stretch =
        footprint_is_run(footprint)
            ? range_map_recall(&map->stretches,
                               (struct range){footprint->start, footprint->start + footprint->bytes})
            : NULL;
    return stretch && !stretch->fold ? stretch->value : NULL;
}

/* NULL stands for zeros. False, with only some of the bytes set, if memory runs out. */
bool footprint_map_set(struct footprint_map *map, const struct footprint *footprint, const void *value);

/* Goes through a footprint in parts that have one value each, which is NULL for zeros. A visitor may change
 * the map, and `value` is then gone. If it returns false, so does this, at once. */
typedef bool part_visitor(void *context, const struct footprint *part, const void *value);
bool footprint_map_visit(struct footprint_map *map, const struct footprint *footprint, part_visitor *visit,
                         void *context);

/* The same in as few parts as it readily can, for transfers. A part's values have one key, which is not 0.
 * `take` may change the map, but may then get parts whose keys were found before that. */
struct gathering {
    intptr_t (*key_of)(struct gathering *gathering, const void *value);
    bool (*take)(struct gathering *gathering, const struct footprint *part, intptr_t key);
    size_t plane_pitch; /* may be 0; that of boxes within a footprint that is not one itself */
};

bool footprint_map_gather(struct footprint_map *map, const struct footprint *footprint,
                          struct gathering *gathering);

#endif
