/* Blocks of one size, handed out by per-thread caches that trade whole batches. A block starts zeroed,
 * keeps all but its first pointer while it is free, and stays mapped until the pool closes. */
#ifndef CONTAINERS_POOL_H
#define CONTAINERS_POOL_H

#include "os/error.h"
#include "os/lock.h"

#define SLAB_BYTES ((size_t)64 << 10)
/* A cache that holds twice this many gives half to the other threads. */
#define POOL_BATCH 16384

struct block {
    struct block *next;
};

struct slab {
    struct slab *next;
    void *owner; /* these two are the pool's */
    uint64_t stamp;
};

struct pool {
    void *owner;
    uint64_t stamp;
    size_t block_bytes;
    struct lock lock;
    struct slab *slabs;
    struct block **batches; /* each a list of POOL_BATCH blocks */
    size_t batch_count, batch_capacity;
};

struct pool_cache {
    struct block *free;
    size_t count;
};

bool pool_refill(struct pool *pool, struct pool_cache *cache);
void pool_spill(struct pool *pool, struct pool_cache *cache);

/* Calls `visit` on every block, free or not. Nobody may take one meanwhile. */
void pool_visit(struct pool *pool, void (*visit)(void *block, void *context), void *context);

void pool_close(struct pool *pool);

/* NULL if memory runs out. */
static inline void *pool_take(struct pool *pool, struct pool_cache *cache) {
    if (UNLIKELY(!cache->free) && !pool_refill(pool, cache))
        return NULL;
    struct block *block = cache->free;
    cache->free = block->next;
    cache->count--;
    return block;
}

static inline void pool_give(struct pool *pool, struct pool_cache *cache, void *memory) {
    struct block *block = memory;
    block->next = cache->free;
    cache->free = block;
    if (UNLIKELY(++cache->count == 2 * (size_t)POOL_BATCH))
        pool_spill(pool, cache);
}

static inline const struct slab *slab_of(const void *block) {
    return (const void *)((const char *)block - (uintptr_t)block % SLAB_BYTES);
}

#endif
