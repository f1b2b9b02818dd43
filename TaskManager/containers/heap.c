#include "containers/heap.h"

#include "os/memory.h"

static bool goes_before(struct heap_item a, struct heap_item b) {
    return a.key != b.key ? a.key < b.key : a.order < b.order;
}

/* Puts `item` in the hole at `at`, or wherever the order takes it from there. */
static void settle(struct heap *heap, size_t at, struct heap_item item) {
    struct heap_item *items = heap->items;
    for (; at > 0 && goes_before(item, items[(at - 1) / 2]); at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && goes_before(items[child + 1], items[child]);
        if (!goes_before(items[child], item))
            break;
        items[at] = items[child];
    }
    items[at] = item;
}

bool heap_add(struct heap *heap, struct heap_item item) {
    struct heap_item *items = array_reserve(heap->items, &heap->capacity, heap->count + 1, sizeof item);
    if (items) {
        heap->items = items;
        settle(heap, heap->count++, item);
    }
    return items;
}

struct heap_item heap_remove(struct heap *heap, size_t at) {
    struct heap_item item = heap->items[at];
    if (at < --heap->count)
        settle(heap, at, heap->items[heap->count]);
    return item;
}
