/* A priority queue: the item with the lowest key comes first, and of equal keys the one with the lowest
 * order. */
#ifndef CONTAINERS_HEAP_H
#define CONTAINERS_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct heap_item {
    int64_t key;
    uint64_t order;
    void *value;
};

/* Zeroed, it is empty. `items` starts with the first, and free() frees it. */
struct heap {
    struct heap_item *items;
    size_t count, capacity;
};

/* False if memory runs out. */
bool heap_add(struct heap *heap, struct heap_item item);

/* Takes out items[at]. */
struct heap_item heap_remove(struct heap *heap, size_t at);

#endif
