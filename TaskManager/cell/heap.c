/* Allocation in a local store: state from the top, the rest from the bottom, each with a guard after it. */
#include "cell/poison.h"
#include "cell/spu.h"
#include "os/memory.h"

#include <string.h>

static size_t footprint(size_t bytes) {
    return round_up(bytes + GUARD_BYTES, LINE_BYTES);
}

/* The free offsets below block `i`, or above the last. */
static struct range gap_before(const struct spu *spu, int i) {
    const struct store_block *below = i > 0 ? &spu->blocks[i - 1] : NULL;
    return (struct range){below ? below->offset + footprint(below->bytes) : 0,
                          i < spu->block_count ? spu->blocks[i].offset : spu->stores->store_bytes};
}

size_t heap_room(const struct spu *spu) {
    size_t largest = GUARD_BYTES;
    for (int i = 0; i <= spu->block_count; i++)
        if (range_bytes(gap_before(spu, i)) > largest)
            largest = range_bytes(gap_before(spu, i));
    return largest - GUARD_BYTES;
}

static struct store_block *take_block(struct spu *spu, size_t bytes, enum lifetime lifetime,
                                      const char *here) {
    if (spu->block_count == MAX_BLOCKS)
        spu_fail(spu, CE_ERR_MEMORY, here, "a local store holds at most %d allocations", MAX_BLOCKS);
    for (int tried = 0; tried <= spu->block_count && bytes < spu->stores->store_bytes; tried++) {
        int i = lifetime == FOR_STATE ? spu->block_count - tried : tried;
        struct range gap = gap_before(spu, i);
        if (range_bytes(gap) < footprint(bytes))
            continue;
        struct store_block *block = &spu->blocks[i];
        memmove(block + 1, block, (size_t)(spu->block_count++ - i) * sizeof *block);
        size_t offset = lifetime == FOR_STATE ? gap.end - footprint(bytes) : gap.start;
        *block = (struct store_block){offset, bytes, lifetime, 0, here};
        if (here && spu->stores->checks)
            poison_fill(spu->store + offset + bytes, GUARD_BYTES, POISON_WORD);
        return block;
    }
    spu_fail(spu, CE_ERR_MEMORY, here,
             "it needs %zu more bytes of the local store, and %zu are available; work in smaller pieces, or "
             "raise CERIA_STORE_KIB",
             bytes, heap_room(spu));
}

void *heap_take(struct spu *spu, size_t bytes, enum lifetime lifetime, const char *here) {
    return spu->store + take_block(spu, bytes, lifetime, here)->offset;
}

void heap_release(struct spu *spu, enum lifetime lifetime) {
    int kept = 0;
    for (int i = 0; i < spu->block_count; i++)
        if (spu->blocks[i].lifetime > lifetime)
            spu->blocks[kept++] = spu->blocks[i];
    spu->block_count = kept;
}

void heap_check_guards(struct spu *spu) {
    for (const struct store_block *block = spu->blocks; block < spu->blocks + spu->block_count; block++) {
        char *guard = spu->store + block->offset + block->bytes;
        if (!block->here || !poison_find_damage(guard, GUARD_BYTES))
            continue;
        poison_fill(guard, GUARD_BYTES, POISON_WORD); /* state stays, and the next task is not to blame */
        spu_broke_rule(spu, block->here, "it wrote just past the end of this allocation of %zu bytes",
                       block->bytes);
    }
}

void *ce_ls_alloc_(size_t bytes, const char *here) {
    return heap_take(current_spu, bytes, FOR_INDEX, here);
}

size_t ce_ls_room_(void) {
    return heap_room(current_spu);
}

static struct store_block *find_state(struct spu *spu, int64_t key) {
    for (struct store_block *block = spu->blocks; block < spu->blocks + spu->block_count; block++)
        if (block->lifetime == FOR_STATE && block->key == key)
            return block;
    return NULL;
}

void *ce_ls_state_(int64_t key, size_t bytes, const char *here) {
    struct spu *spu = current_spu;
    struct store_block *block = find_state(spu, key);
    if (!block) {
        block = take_block(spu, bytes, FOR_STATE, here);
        block->key = key;
        memset(spu->store + block->offset, 0, bytes);
    }
    if (block->bytes != bytes)
        spu_broke_rule(spu, here, "this state has a size of %zu bytes, given at %s, not %zu", block->bytes,
                       block->here, bytes);
    return spu->store + block->offset;
}

/* It goes when the body returns, so that pending transfers still have it. */
void ce_ls_drop_state_(int64_t key, const char *here) {
    (void)here;
    struct store_block *block = find_state(current_spu, key);
    if (block)
        block->lifetime = FOR_INDEX;
}

uint32_t ce_ls_offset_(const void *local, const char *here) {
    struct spu *spu = current_spu;
    if (!range_holds(spu_store_range(spu), (uintptr_t)local, 0))
        spu_broke_rule(spu, here, "the pointer is outside the local store");
    return (uint32_t)((const char *)local - spu->store);
}

ce_addr ce_ls_addr_(int spe, uint32_t offset, const char *here) {
    const struct spu *peer = spu_peer(current_spu, spe, here);
    if (offset >= peer->stores->store_bytes)
        spu_broke_rule(current_spu, here, "offset %u is outside the local store", offset);
    return (ce_addr){(uintptr_t)peer->store + offset};
}
