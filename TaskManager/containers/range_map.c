#include "containers/range_map.h"

#include "os/cpu.h"
#include "os/error.h"

#include <stdlib.h>
#include <string.h>

enum { FAN_OUT = 32, CACHED_ITEMS = 16384, LEAF_HASH_BITS = 9, TREE_HASH_BITS = 12 };

/* A leaf's keys are its items' ends. An inner node's are upper bounds, and its last child takes all the
 * rest. Nodes are never rebalanced, only removed when empty. */
struct range_node {
    size_t count;
    uintptr_t keys[FAN_OUT];
    void *slots[FAN_OUT];
};

/* How many of the first `count` keys are below `key`. */
static size_t rank(const struct range_node *node, size_t count, uintptr_t key) {
    if (count == 0 || node->keys[count - 1] < key)
        return count;
    size_t below = 0;
    for (; count > 1; count -= count / 2)
        below += node->keys[below + count / 2 - 1] < key ? count / 2 : 0;
    return below;
}

static size_t child_for(const struct range_node *node, uintptr_t key) {
    ASSERT(node->count > 0);
    return rank(node, node->count - 1, key);
}

static void node_insert(struct range_node *node, size_t at, uintptr_t key, void *slot) {
    for (size_t i = node->count++; i > at; i--) {
        node->keys[i] = node->keys[i - 1];
        node->slots[i] = node->slots[i - 1];
    }
    node->keys[at] = key;
    node->slots[at] = slot;
}

static void node_remove(struct range_node *node, size_t at) {
    size_t after = --node->count - at;
    memmove(node->keys + at, node->keys + at + 1, after * sizeof *node->keys);
    memmove(node->slots + at, node->slots + at + 1, after * sizeof *node->slots);
}

/* A binary search would miss on one line after another. */
static void prefetch_node(const struct range_node *node) {
    for (size_t at = 0; at < sizeof *node; at += 64)
        __builtin_prefetch((const char *)node + at);
}

static struct range_node *leaf_for(struct range_map *map, uintptr_t key) {
    if (map->finger && map->low < key && key <= map->high)
        return map->finger;
    struct range_node *node = map->root;
    map->low = 0;
    map->high = UINTPTR_MAX;
    for (int level = map->height; level > 0; level--) {
        size_t i = child_for(node, key);
        if (i > 0)
            map->low = node->keys[i - 1];
        if (i + 1 < node->count)
            map->high = node->keys[i];
        node = node->slots[i];
        if (map->count > CACHED_ITEMS)
            prefetch_node(node);
    }
    return map->finger = node;
}

void *range_map_first(struct range_map *map, struct range range) {
    if (map->count == 0 || range_is_empty(range))
        return NULL;
    for (uintptr_t key = range.start + 1;; key = map->high + 1) {
        struct range_node *leaf = leaf_for(map, key);
        size_t i = rank(leaf, leaf->count, key);
        if (i < leaf->count) {
            struct range *item = leaf->slots[i];
            return item->start < range.end ? item : NULL;
        }
        if (map->high == UINTPTR_MAX)
            return NULL;
    }
}

/* Splits a full child, where `key` is about to go. Ascending keys leave full nodes behind. */
static bool split_child(struct range_node *parent, size_t at, uintptr_t key) {
    struct range_node *left = parent->slots[at], *right = malloc(sizeof *right);
    if (!right)
        return false;
    left->count = key > left->keys[FAN_OUT - 2] ? FAN_OUT - 2 : FAN_OUT / 2;
    right->count = FAN_OUT - left->count;
    memcpy(right->keys, left->keys + left->count, right->count * sizeof *right->keys);
    memcpy(right->slots, left->slots + left->count, right->count * sizeof *right->slots);
    parent->slots[at] = right;
    node_insert(parent, at, left->keys[left->count - 1], left);
    return true;
}

/* The hash is only a shortcut, so the map goes on without a new one. */
static void resize_hash(struct range_map *map, int bits) {
    bool is_larger = !map->by_start || 64 - bits < map->hash_shift;
    struct range **by_start = is_larger ? calloc((size_t)1 << bits, sizeof(struct range *)) : NULL;
    if (!by_start)
        return;
    free(map->by_start);
    map->by_start = by_start;
    map->hash_shift = 64 - bits;
}

static bool add_root(struct range_map *map) {
    struct range_node *root = calloc(1, sizeof *root);
    if (!root)
        return false;
    resize_hash(map, !map->root            ? LEAF_HASH_BITS
                     : map->tree_hash_bits ? map->tree_hash_bits
                                           : TREE_HASH_BITS);
    if (map->root) {
        node_insert(root, 0, UINTPTR_MAX, map->root);
        map->height++;
    }
    map->root = root;
    return true;
}

/* Splits each full node on the way to `key`. */
APART static bool make_room(struct range_map *map, uintptr_t key) {
    map->finger = NULL;
    if (!map->root)
        return add_root(map);
    if (map->root->count == FAN_OUT && !add_root(map))
        return false;
    struct range_node *node = map->root;
    for (int level = map->height; level > 0; level--) {
        size_t i = child_for(node, key);
        if (((struct range_node *)node->slots[i])->count == FAN_OUT && !split_child(node, i, key))
            return false;
        node = node->slots[child_for(node, key)];
    }
    return true;
}

static void forget_start(struct range_map *map, const struct range *item) {
    if (map->by_start && *range_hash_slot(map, item->start) == item)
        *range_hash_slot(map, item->start) = NULL;
}

static void move_start(struct range_map *map, struct range *item, uintptr_t start) {
    forget_start(map, item);
    item->start = start;
}

/* A new item for `range`: the front of `whole`, cut off it, or else zeroed. */
static struct range *insert(struct range_map *map, struct range range, struct range *whole) {
    if ((!map->root || leaf_for(map, range.end)->count == FAN_OUT) && !make_room(map, range.end))
        return NULL;
    struct range *item = map->spare_items;
    if (item)
        memcpy(&map->spare_items, item, sizeof(void *));
    else if (!(item = malloc(map->item_bytes)))
        return NULL;
    cpu_prefetch_for_write(map->spare_items);
    if (whole) {
        memcpy(item, whole, map->item_bytes);
        move_start(map, whole, range.end);
    } else {
        memset(item, 0, map->item_bytes);
    }
    *item = range;
    struct range_node *leaf = leaf_for(map, range.end);
    node_insert(leaf, rank(leaf, leaf->count, range.end), range.end, item);
    map->count++;
    return item;
}

HOT APART void *range_map_piece(struct range_map *map, struct range range) {
    struct range *item = range_map_first(map, range);
    if (!item || item->start > range.start)
        item = insert(map, (struct range){range.start, item ? item->start : range.end}, NULL);
    else if (item->start < range.start && !insert(map, (struct range){item->start, range.start}, item))
        item = NULL;
    else if (item->end > range.end)
        item = insert(map, range, item);
    if (item && map->by_start)
        *range_hash_slot(map, item->start) = item;
    return item;
}

static void discard(struct range_map *map, struct range *item) {
    forget_start(map, item);
    memcpy(item, &map->spare_items, sizeof(void *));
    map->spare_items = item;
    map->count--;
}

static void erase_below(struct range_node *node, int height, uintptr_t key) {
    size_t i = child_for(node, key);
    if (height > 0) {
        struct range_node *child = node->slots[i];
        erase_below(child, height - 1, key);
        if (child->count > 0)
            return;
        free(child);
    }
    node_remove(node, i);
}

static void after_removals(struct range_map *map) {
    map->finger = NULL;
    while (map->height > 0 && map->root->count == 1) {
        struct range_node *only_child = map->root->slots[0];
        free(map->root);
        map->root = only_child;
        map->height--;
    }
    if (map->count == 0)
        map->height = 0;
}

void range_map_erase(struct range_map *map, void *item) {
    erase_below(map->root, map->height, ((struct range *)item)->end);
    discard(map, item);
    after_removals(map);
}

void range_map_absorb(struct range_map *map, void *left, void *right) {
    uintptr_t start = ((struct range *)left)->start;
    range_map_erase(map, left);
    move_start(map, right, start);
}

static void filter_below(struct range_map *map, struct range_node *node, int height,
                         bool (*keep)(void *item, void *context), void *context) {
    size_t kept = 0;
    for (size_t i = 0; i < node->count; i++)
        cpu_prefetch_for_write(node->slots[i]);
    for (size_t i = 0; i < node->count; i++) {
        void *slot = node->slots[i];
        if (height > 0) {
            filter_below(map, slot, height - 1, keep, context);
            if (((struct range_node *)slot)->count == 0) {
                free(slot);
                continue;
            }
        } else if (!keep || !keep(slot, context)) {
            discard(map, slot);
            continue;
        }
        node->keys[kept] = node->keys[i];
        node->slots[kept++] = slot;
    }
    node->count = kept;
}

void range_map_filter(struct range_map *map, bool (*keep)(void *item, void *context), void *context) {
    if (map->count == 0)
        return;
    filter_below(map, map->root, map->height, keep, context);
    after_removals(map);
}

bool range_set_add(struct range_map *map, struct range range) {
    if (range_is_empty(range))
        return true;
    struct range *left =
        range_map_first(map, (struct range){range.start - (range.start > 0), range.start + 1});
    if (left && left->end >= range.end)
        return true;
    /* Each step fills a gap or finds the next item, so none is cut. */
    for (uintptr_t at = left ? left->end : range.start; at < range.end || (left && at == range.end);) {
        struct range *next = range_map_first(map, (struct range){at, at + 1});
        if (!next && at == range.end)
            break;
        if (!next && !(next = range_map_piece(map, (struct range){at, range.end})))
            return false;
        if (left)
            range_map_absorb(map, left, next);
        at = (left = next)->end;
    }
    return true;
}

void range_set_remove(struct range_map *map, struct range range) {
    for (struct range *item; (item = range_map_first(map, range));) {
        struct range *inside =
            range_contains(range, *item) ? item : range_map_piece(map, range_intersection(range, *item));
        range_map_erase(map, inside ? inside : range_map_first(map, range));
    }
}

void range_map_close(struct range_map *map) {
    range_map_filter(map, NULL, NULL);
    while (map->spare_items) {
        void *item = map->spare_items;
        memcpy(&map->spare_items, item, sizeof(void *));
        free(item);
    }
    free(map->root);
    free(map->by_start);
}
