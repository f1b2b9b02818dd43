#include "containers/pool.h"

#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

static size_t blocks_per_slab(const struct pool *pool) {
    return (SLAB_BYTES - MEMORY_ALIGNMENT) / pool->block_bytes;
}

static struct block *block_at(const struct pool *pool, struct slab *slab, size_t i) {
    return (void *)((char *)slab + MEMORY_ALIGNMENT + i * pool->block_bytes);
}

static bool take_batch(struct pool *pool, struct pool_cache *cache) {
    lock_take(&pool->lock);
    if (pool->batch_count)
        *cache = (struct pool_cache){pool->batches[--pool->batch_count], POOL_BATCH};
    lock_give(&pool->lock);
    return cache->free;
}

RARE bool pool_refill(struct pool *pool, struct pool_cache *cache) {
    if (take_batch(pool, cache))
        return true;
    struct slab *slab = aligned_alloc(SLAB_BYTES, SLAB_BYTES);
    if (!slab)
        return false;
    memset(slab, 0, SLAB_BYTES);
    slab->owner = pool->owner;
    slab->stamp = pool->stamp;
    *cache = (struct pool_cache){block_at(pool, slab, 0), blocks_per_slab(pool)};
    for (size_t i = 1; i < cache->count; i++)
        block_at(pool, slab, i - 1)->next = block_at(pool, slab, i);

    lock_take(&pool->lock);
    slab->next = pool->slabs;
    pool->slabs = slab;
    lock_give(&pool->lock);
    return true;
}

RARE void pool_spill(struct pool *pool, struct pool_cache *cache) {
    struct block *last_kept = cache->free;
    for (size_t i = 1; i < POOL_BATCH; i++)
        last_kept = last_kept->next;

    lock_take(&pool->lock);
    struct block **batches =
        array_reserve(pool->batches, &pool->batch_capacity, pool->batch_count + 1, sizeof(struct block *));
    if (batches) { /* or else the cache keeps them */
        pool->batches = batches;
        batches[pool->batch_count++] = last_kept->next;
        last_kept->next = NULL;
        cache->count = POOL_BATCH;
    }
    lock_give(&pool->lock);
}

void pool_visit(struct pool *pool, void (*visit)(void *block, void *context), void *context) {
    for (struct slab *slab = pool->slabs; slab; slab = slab->next)
        for (size_t i = 0; i < blocks_per_slab(pool); i++)
            visit(block_at(pool, slab, i), context);
}

void pool_close(struct pool *pool) {
    for (struct slab *slab; (slab = pool->slabs); free(slab))
        pool->slabs = slab->next;
    free(pool->batches);
}
