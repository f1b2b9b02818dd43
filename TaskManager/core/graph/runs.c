/* A read of many regions would need an edge from each, and a place in each. So it is recorded in blocks
 * instead: aligned ranges of 2^n bytes, of which few make up any range. A block's writer is a join of those
 * inside it. */
#include "core/graph/runs.h"

#include "core/task/access.h"

#include <stdlib.h>

enum { BLOCK_SIZES = 64 };

/* The first item from `address` on that has a byte of the footprint. It steps over whichever is longer: a gap
 * between rows, or one between items. */
static struct region *next_in(struct range_map *map, const struct footprint *footprint, uintptr_t address) {
    struct range rest = footprint_hull(footprint);
    rest.start = address > rest.start ? address : rest.start;
    for (struct region *region; (region = range_map_first(map, rest));) {
        rest.start = footprint_next_run(footprint, region->range.start).start;
        if (rest.start < region->range.end)
            return region;
    }
    return NULL;
}

/* ---- Reads ---- */

/* Merges the neighbours in `range` that have come to be alike, and says whether it is still too many regions.
 */
static bool is_fragmented(const struct scope *scope, struct runs *runs, struct range range) {
    struct range_map *map = &runs->regions;
    int count = 0;
    for (struct region *previous = NULL, *region;
         count <= MAX_READ_REGIONS && (region = range_map_first(map, range)); previous = region) {
        users_forget_ended(scope, &region->users);
        if (previous && previous->range.end == region->range.start &&
            users_are_equal(&previous->users, &region->users))
            range_map_absorb(map, previous, region);
        else
            count++;
        range.start = region->range.end;
    }
    return count > MAX_READ_REGIONS;
}

/* The block with that range and its writer, or NULL if memory runs out. */
static struct region *find_block(struct spawner *spawner, struct runs *runs, struct range range) {
    struct range_map *map = &runs->blocks[__builtin_ctzll(range_bytes(range))];
    size_t before = map->count;
    struct region *block = range_map_cut(map, range);
    runs->block_count += map->count - before;
    runs->block_sizes |= range_bytes(range);
    if (!block || block->users.knows_sources)
        return block;

    HTask writers[MAX_READ_REGIONS];
    uint32_t count = 0;
    struct range rest = range;
    for (const struct region *region;
         count < MAX_READ_REGIONS && (region = range_map_first(&runs->regions, rest));) {
        rest.start = region->range.end;
        writers[count++] = region->users.writer;
    }
    if (count == MAX_READ_REGIONS) {
        size_t half = range_bytes(range) / 2;
        for (count = 0; count < 2; count++) {
            const struct region *inner = find_block(
                spawner, runs, (struct range){range.start + count * half, range.start + (count + 1) * half});
            if (!inner)
                return NULL;
            writers[count] = inner->users.writer;
        }
    }
    if (count > 1 && !join_into_first(spawner, writers, count))
        return NULL;
    block->users.writer = count > 0 ? writers[0] : (HTask){0};
    block->users.knows_sources = true;
    return block;
}

static bool read_in_blocks(struct spawner *spawner, struct runs *runs, struct range rest, HTask reader) {
    if (!runs->blocks && (runs->blocks = calloc(BLOCK_SIZES, sizeof *runs->blocks)))
        for (int i = 0; i < BLOCK_SIZES; i++)
            runs->blocks[i].item_bytes = sizeof(struct region);
    while (runs->blocks && !range_is_empty(rest)) {
        uintptr_t longest = (uintptr_t)1 << (63 - __builtin_clzll(range_bytes(rest))),
                  aligned = rest.start | longest;
        struct region *block =
            find_block(spawner, runs, (struct range){rest.start, rest.start + (aligned & -aligned)});
        if (!block || !users_add_reader(spawner, &block->users, reader))
            return false;
        rest.start = block->range.end;
    }
    return runs->blocks;
}

/* A task that writes some of what it reads would wait for itself in a block's join. */
APART bool runs_read_in_general(struct spawner *spawner, struct runs *runs, struct range range,
                                HTask reader) {
    const struct region *first = range_is_empty(range) ? NULL : range_map_piece(&runs->regions, range);
    if (first && first->range.end < range.end && is_fragmented(spawner->scope, runs, range) &&
        !task_declares(reader.slot, OUTPUTS, range))
        return read_in_blocks(spawner, runs, range, reader);
    while (!range_is_empty(range)) {
        struct region *region = range_map_cut(&runs->regions, range);
        if (!region || !users_add_reader(spawner, &region->users, reader))
            return false;
        range.start = region->range.end;
    }
    return true;
}

/* ---- Writes ---- */

/* A block that is written in part keeps its readers, for the writers of the rest. */
APART static void write_in_blocks(struct spawner *spawner, struct runs *runs,
                                  const struct footprint *footprint, struct ce_task *writer) {
    for (uint64_t sizes = runs->block_sizes; sizes; sizes &= sizes - 1) {
        struct range_map *map = &runs->blocks[__builtin_ctzll(sizes)];
        uintptr_t address = 0;
        for (struct region *block; (block = next_in(map, footprint, address));) {
            address = block->range.end;
            users_forget_ended(spawner->scope, &block->users);
            depend_on_all(spawner, block->users.readers, block->users.reader_count, writer);
            block->users.knows_sources = false;
            if (block->users.reader_count == 0 || footprint_covers(footprint, block->range)) {
                range_map_erase(map, block);
                runs->block_count--;
            }
        }
    }
}

APART bool runs_write_in_general(struct spawner *spawner, struct runs *runs, struct range range,
                                 HTask writer) {
    if (UNLIKELY(runs->block_count)) {
        struct footprint footprint = footprint_of_range(range);
        write_in_blocks(spawner, runs, &footprint, writer.slot);
    }
    for (struct region *previous = NULL; !range_is_empty(range);) {
        struct region *region = range_map_cut(&runs->regions, range);
        if (!region)
            return false;
        users_set_writer(spawner, &region->users, writer);
        if (previous)
            range_map_absorb(&runs->regions, previous, region);
        range.start = region->range.end;
        previous = region;
    }
    return true;
}

/* ---- For footprints ---- */

static void visit_map(struct range_map *map, const struct footprint *footprint, users_visitor *visit,
                      void *context) {
    for (struct region *region = next_in(map, footprint, 0); region;
         region = next_in(map, footprint, region->range.end))
        visit(context, &region->users);
}

void runs_visit_regions(struct runs *runs, const struct footprint *footprint, users_visitor *visit,
                        void *context) {
    visit_map(&runs->regions, footprint, visit, context);
}

void runs_visit_blocks(struct runs *runs, const struct footprint *footprint, users_visitor *visit,
                       void *context) {
    for (uint64_t sizes = runs->block_sizes; sizes; sizes &= sizes - 1)
        visit_map(&runs->blocks[__builtin_ctzll(sizes)], footprint, visit, context);
}

void runs_precede(struct spawner *spawner, struct runs *runs, const struct footprint *footprint,
                  struct ce_task *writer) {
    if (UNLIKELY(runs->block_count))
        write_in_blocks(spawner, runs, footprint, writer);
    uintptr_t address = 0;
    for (struct region *region; (region = next_in(&runs->regions, footprint, address));) {
        address = region->range.end;
        users_precede(spawner, &region->users, writer);
        if (footprint_covers(footprint, region->range))
            range_map_erase(&runs->regions, region);
    }
}

/* ---- The whole ---- */

/* A join may be waiting for nothing but `task`. */
static bool is_pending_besides(HTask t, const struct ce_task *task) {
    return handle_is_live(t) && t.slot != task && t.slot->definition && !handle_has_ended(t);
}

/* The end of the item with the first byte of `range`, if another pending task uses it; or else 0. A block's
 * writer may have written only some of it. */
static uintptr_t end_of_use(struct range_map *map, bool counts_writer, struct range range,
                            const struct ce_task *task) {
    const struct region *region = range_map_first(map, (struct range){range.start, range.start + 1});
    bool is_in_use = region && counts_writer && is_pending_besides(region->users.writer, task);
    for (uint32_t i = 0; region && i < region->users.reader_count; i++)
        is_in_use |= is_pending_besides(region->users.readers[i], task);
    return is_in_use ? region->range.end : 0;
}

bool runs_are_in_use(struct runs *runs, struct range range, const struct ce_task *task) {
    for (int count = 0; count < 2 * BLOCK_SIZES && !range_is_empty(range); count++) {
        uintptr_t end = 0;
        for (int i = BLOCK_SIZES; runs->block_count && !end && i-- > 0;)
            end = runs->block_sizes >> i & 1 ? end_of_use(&runs->blocks[i], false, range, task) : 0;
        if (!end && !(end = end_of_use(&runs->regions, true, range, task)))
            return false;
        range.start = end;
    }
    return range_is_empty(range);
}

struct filter {
    struct scope *scope;
    users_keeper *keep;
};

static bool keeps_region(void *region, void *context) {
    const struct filter *filter = context;
    return filter->keep(filter->scope, &((struct region *)region)->users);
}

void runs_filter(struct runs *runs, struct scope *scope, users_keeper *keep) {
    struct filter filter = {scope, keep};
    range_map_filter(&runs->regions, keep ? keeps_region : NULL, &filter);
    runs->block_count = runs->block_sizes = 0;
    for (int i = 0; runs->blocks && i < BLOCK_SIZES; i++) {
        range_map_filter(&runs->blocks[i], keep ? keeps_region : NULL, &filter);
        runs->block_count += runs->blocks[i].count;
        runs->block_sizes |= (uint64_t)(runs->blocks[i].count > 0) << i;
    }
}

void runs_close(struct runs *runs) {
    range_map_close(&runs->regions);
    for (int i = 0; runs->blocks && i < BLOCK_SIZES; i++)
        range_map_close(&runs->blocks[i]);
    free(runs->blocks);
}
