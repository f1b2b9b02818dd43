/* A read of many regions would need an edge from each, and a place in each. So it is recorded in blocks
 * instead: aligned ranges of 2^n bytes, of which few make up any range. A block's writer is a join of those
 * inside it. */
#include "core/graph/regions.h"

#include "core/graph/cover.h"
#include "core/graph/edges.h"
#include "core/task/access.h"

#include <stdlib.h>

/* A region with more readers puts one join in their place, so that it has a fixed size. */
enum { REGION_READERS = 4 };
enum { BLOCK_SIZES = 64 };

struct region {
    struct range range;
    uint32_t reader_count;
    bool knows_writer; /* of a block: nothing in it has been written since `writer` was found */
    HTask writer;
    HTask readers[REGION_READERS];
};

struct regions {
    struct range_map map;
    size_t prune_at, block_count;
    uint64_t block_sizes;     /* the sum of those that may be in use */
    struct range_map *blocks; /* by the logarithm of their size; NULL until the first */
};

/* Whether a later task can ignore this one. A wait that is to cover it must still find it. */
static bool is_forgettable(const struct scope *scope, HTask t) {
    return !handle_is_live(t) ||
           (task_state(t.slot) & TASK_ENDED && !task_failure(t.slot) && !scope->graph->cover_annex);
}

static void depend_on(struct spawner *spawner, HTask predecessor, struct ce_task *task) {
    if (UNLIKELY(spawner->lane))
        observe_edge(spawner->lane, predecessor, task);
    if (handle_is_live(predecessor) && predecessor.slot != task)
        graph_add_edge(spawner, predecessor.slot, task);
}

static void depend_on_all(struct spawner *spawner, const HTask *predecessors, uint32_t count,
                          struct ce_task *task) {
    for (uint32_t i = 0; i < count; i++)
        depend_on(spawner, predecessors[i], task);
}

/* Puts a join of them all in place of the first of some tasks. False if memory runs out. */
static bool join_into_first(struct spawner *spawner, HTask *tasks, uint32_t count) {
    struct ce_task *join = scope_create_join(spawner);
    if (join) {
        depend_on_all(spawner, tasks, count, join);
        tasks[0] = task_handle(join);
        scope_admit_join(spawner, join);
    }
    return join;
}

/* A trace shows edges from ended tasks too. */
static void forget_ended_users(const struct scope *scope, struct region *region) {
    if (scope->is_traced)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < region->reader_count; i++)
        if (!is_forgettable(scope, region->readers[i]))
            region->readers[kept++] = region->readers[i];
    region->reader_count = kept;
    if (is_forgettable(scope, region->writer))
        region->writer = (HTask){0};
}

/* ---- Reads ---- */

APART static bool make_room_for_reader(struct spawner *spawner, struct region *region) {
    forget_ended_users(spawner->scope, region);
    if (region->reader_count == REGION_READERS && join_into_first(spawner, region->readers, REGION_READERS))
        region->reader_count = 1;
    return region->reader_count < REGION_READERS;
}

static bool add_reader(struct spawner *spawner, struct region *region, HTask reader) {
    if (handles_are_equal(region->writer, reader) ||
        (region->reader_count && handles_are_equal(region->readers[region->reader_count - 1], reader)))
        return true;
    depend_on(spawner, region->writer, reader.slot);
    if (UNLIKELY(region->reader_count == REGION_READERS) && !make_room_for_reader(spawner, region))
        return false;
    region->readers[region->reader_count++] = reader;
    return true;
}

static bool have_same_users(const struct region *a, const struct region *b) {
    bool are_same = a->reader_count == b->reader_count && handles_are_equal(a->writer, b->writer);
    for (uint32_t i = 0; are_same && i < a->reader_count; i++)
        are_same = handles_are_equal(a->readers[i], b->readers[i]);
    return are_same;
}

/* Merges the neighbours in `range` that have come to be alike, and says whether it is still too many regions.
 */
static bool is_fragmented(const struct scope *scope, struct range range) {
    struct range_map *map = &scope->regions->map;
    int count = 0;
    for (struct region *previous = NULL, *region;
         count <= MAX_READ_REGIONS && (region = range_map_first(map, range)); previous = region) {
        forget_ended_users(scope, region);
        if (previous && previous->range.end == region->range.start && have_same_users(previous, region))
            range_map_absorb(map, previous, region);
        else
            count++;
        range.start = region->range.end;
    }
    return count > MAX_READ_REGIONS;
}

/* The block with that range and its writer, or NULL if memory runs out. */
static struct region *find_block(struct spawner *spawner, struct regions *regions, struct range range) {
    struct range_map *map = &regions->blocks[__builtin_ctzll(range_bytes(range))];
    size_t before = map->count;
    struct region *block = range_map_cut(map, range);
    regions->block_count += map->count - before;
    regions->block_sizes |= range_bytes(range);
    if (!block || block->knows_writer)
        return block;

    HTask writers[MAX_READ_REGIONS];
    uint32_t count = 0;
    struct range rest = range;
    for (const struct region *region;
         count < MAX_READ_REGIONS && (region = range_map_first(&regions->map, rest));) {
        rest.start = region->range.end;
        writers[count++] = region->writer;
    }
    if (count == MAX_READ_REGIONS) {
        size_t half = range_bytes(range) / 2;
        for (count = 0; count < 2; count++) {
            const struct region *inner =
                find_block(spawner, regions,
                           (struct range){range.start + count * half, range.start + (count + 1) * half});
            if (!inner)
                return NULL;
            writers[count] = inner->writer;
        }
    }
    if (count > 1 && !join_into_first(spawner, writers, count))
        return NULL;
    block->writer = count > 0 ? writers[0] : (HTask){0};
    block->knows_writer = true;
    return block;
}

static bool read_in_blocks(struct spawner *spawner, struct regions *regions, struct range rest,
                           HTask reader) {
    if (!regions->blocks && (regions->blocks = calloc(BLOCK_SIZES, sizeof *regions->blocks)))
        for (int i = 0; i < BLOCK_SIZES; i++)
            regions->blocks[i].item_bytes = sizeof(struct region);
    while (regions->blocks && !range_is_empty(rest)) {
        uintptr_t longest = (uintptr_t)1 << (63 - __builtin_clzll(range_bytes(rest))),
                  aligned = rest.start | longest;
        struct region *block =
            find_block(spawner, regions, (struct range){rest.start, rest.start + (aligned & -aligned)});
        if (!block || !add_reader(spawner, block, reader))
            return false;
        rest.start = block->range.end;
    }
    return regions->blocks;
}

/* A task that writes some of what it reads would wait for itself in a block's join. */
APART static bool read_in_general(struct spawner *spawner, struct regions *regions, struct range range,
                                  HTask reader) {
    const struct region *first = range_is_empty(range) ? NULL : range_map_piece(&regions->map, range);
    if (first && first->range.end < range.end && is_fragmented(spawner->scope, range) &&
        !task_declares(reader.slot, OUTPUTS, range))
        return read_in_blocks(spawner, regions, range, reader);
    while (!range_is_empty(range)) {
        struct region *region = range_map_cut(&regions->map, range);
        if (!region || !add_reader(spawner, region, reader))
            return false;
        range.start = region->range.end;
    }
    return true;
}

static bool infer_read(struct spawner *spawner, struct regions *regions, struct range range, HTask reader) {
    struct region *region = range_map_recall(&regions->map, range);
    return LIKELY(region) ? add_reader(spawner, region, reader)
                          : read_in_general(spawner, regions, range, reader);
}

/* ---- Writes ---- */

static void set_writer(struct spawner *spawner, struct region *region, HTask writer) {
    /* Readers come after the writer, so they stand for it. */
    if (region->reader_count == 0)
        depend_on(spawner, region->writer, writer.slot);
    depend_on_all(spawner, region->readers, region->reader_count, writer.slot);
    region->writer = writer;
    region->reader_count = 0;
}

APART static bool write_in_general(struct spawner *spawner, struct regions *regions, struct range range,
                                   HTask writer) {
    for (struct region *previous = NULL; !range_is_empty(range);) {
        struct region *region = range_map_piece(&regions->map, range);
        if (!region)
            return false;
        set_writer(spawner, region, writer);
        if (previous)
            range_map_absorb(&regions->map, previous, region);
        range.start = region->range.end;
        previous = region;
    }
    return true;
}

/* A block that is written in part keeps its readers, for the writers of the rest. */
APART static void write_in_blocks(struct spawner *spawner, struct regions *regions, struct range range,
                                  HTask writer) {
    for (uint64_t sizes = regions->block_sizes; sizes; sizes &= sizes - 1) {
        struct range_map *map = &regions->blocks[__builtin_ctzll(sizes)];
        struct range rest = range;
        for (struct region *block; (block = range_map_first(map, rest));) {
            rest.start = block->range.end;
            forget_ended_users(spawner->scope, block);
            depend_on_all(spawner, block->readers, block->reader_count, writer.slot);
            block->knows_writer = false;
            if (block->reader_count == 0 || range_contains(range, block->range)) {
                range_map_erase(map, block);
                regions->block_count--;
            }
        }
    }
}

static bool infer_write(struct spawner *spawner, struct regions *regions, struct range range, HTask writer) {
    if (UNLIKELY(regions->block_count))
        write_in_blocks(spawner, regions, range, writer);
    struct region *region = range_map_recall(&regions->map, range);
    if (!region)
        return write_in_general(spawner, regions, range, writer);
    set_writer(spawner, region, writer);
    return true;
}

/* ---- The whole ---- */

/* Keeps the regions and blocks for which `keep` is true, or none if it is NULL. */
static void filter(struct scope *scope, bool (*keep)(void *region, void *scope)) {
    struct regions *regions = scope->regions;
    range_map_filter(&regions->map, keep, scope);
    regions->block_count = regions->block_sizes = 0;
    for (int i = 0; regions->blocks && i < BLOCK_SIZES; i++) {
        range_map_filter(&regions->blocks[i], keep, scope);
        regions->block_count += regions->blocks[i].count;
        regions->block_sizes |= (uint64_t)(regions->blocks[i].count > 0) << i;
    }
}

/* The newest users are the likeliest to be alive, and one is enough. */
static bool has_users(void *item, void *scope) {
    const struct region *region = item;
    for (uint32_t i = region->reader_count; i-- > 0;)
        if (!is_forgettable(scope, region->readers[i]))
            return true;
    return !is_forgettable(scope, region->writer);
}

size_t regions_count(const struct scope *scope) {
    return scope->regions ? scope->regions->map.count + scope->regions->block_count : 0;
}

/* False if memory runs out. */
APART static bool create_or_prune(struct scope *scope) {
    if (!scope->regions && !(scope->regions = calloc(1, sizeof *scope->regions)))
        return false;
    scope->regions->map.item_bytes = sizeof(struct region);
    if (scope->is_traced && regions_count(scope) < MAX_TRACED_RANGES) {
        scope->regions->prune_at = MAX_TRACED_RANGES;
        return true;
    }
    if (regions_count(scope) > scope->count) /* or else they take less memory than the pending tasks */
        filter(scope, has_users);
    scope->regions->prune_at = 2 * regions_count(scope) + MIN_RANGES_TO_PRUNE;
    return true;
}

HOT APART void regions_infer(struct spawner *spawner, struct scope *scope, struct ce_task *task) {
    bool fits =
        LIKELY(scope->regions && regions_count(scope) < scope->regions->prune_at) || create_or_prune(scope);
    if (UNLIKELY(!spawner->spawns_plainly) && scope->graph->cover_annex)
        fits &= cover_note_entries(scope, task);
    struct regions *regions = scope->regions;
    HTask handle = task_handle(task);
    /* Outputs go first, so that an input in place finds the task as its writer and adds nothing. */
    const ce_buffer_ *output = task_buffers(task, OUTPUTS), *input = task_buffers(task, INPUTS);
    for (uint32_t left = task->counts[OUTPUTS]; left > 0 && LIKELY(fits); left--)
        fits = infer_write(spawner, regions, buffer_range(*output++), handle);
    for (uint32_t left = task->counts[INPUTS]; left > 0 && LIKELY(fits); left--)
        fits = infer_read(spawner, regions, buffer_range(*input++), handle);
    if (UNLIKELY(!fits))
        scope_break_at(scope, task);
}

bool regions_declare(struct spawner *spawner, struct scope *scope, struct ce_task *task,
                     const struct footprint *footprint, int list) {
    return ((scope->regions && regions_count(scope) < scope->regions->prune_at) || create_or_prune(scope)) &&
           (list == OUTPUTS ? infer_write : infer_read)(spawner, scope->regions, footprint_hull(footprint),
                                                        task_handle(task));
}

void regions_each_user(struct scope *scope, const struct footprint *footprint,
                       void (*visit)(void *context, HTask user), void *context) {
    struct regions *regions = scope->regions;
    for (int i = -1; regions && i < (regions->block_count ? BLOCK_SIZES : 0); i++) {
        struct range rest = footprint_hull(footprint);
        for (struct region *region;
             (region = range_map_first(i < 0 ? &regions->map : &regions->blocks[i], rest));) {
            rest.start = region->range.end;
            if (i < 0 && region->reader_count == 0)
                visit(context, region->writer);
            for (uint32_t reader = 0; reader < region->reader_count; reader++)
                visit(context, region->readers[reader]);
        }
    }
}

void regions_depend_on(struct spawner *spawner, HTask predecessor, struct ce_task *task) {
    depend_on(spawner, predecessor, task);
}

struct range regions_next_write(struct scope *scope, struct range *rest, HTask *writer) {
    const struct region *region = scope->regions ? range_map_first(&scope->regions->map, *rest) : NULL;
    if (!region)
        return NO_BYTES;
    rest->start = region->range.end;
    *writer = region->writer;
    return region->range;
}

/* A join may be waiting for nothing but `task`. */
static bool is_pending_besides(HTask t, const struct ce_task *task) {
    return handle_is_live(t) && t.slot != task && t.slot->definition && !handle_has_ended(t);
}

/* The end of the item with the first byte of `range`, if another pending task uses it; or else 0. A block's
 * writer may have written only some of it. */
static uintptr_t end_of_use(struct range_map *map, bool counts_writer, struct range range,
                            const struct ce_task *task) {
    const struct region *region = range_map_first(map, (struct range){range.start, range.start + 1});
    bool is_in_use = region && counts_writer && is_pending_besides(region->writer, task);
    for (uint32_t i = 0; region && i < region->reader_count; i++)
        is_in_use |= is_pending_besides(region->readers[i], task);
    return is_in_use ? region->range.end : 0;
}

bool regions_are_in_use(struct scope *scope, struct range range, const struct ce_task *task) {
    struct regions *regions = scope->regions;
    for (int count = 0; regions && count < 2 * BLOCK_SIZES && !range_is_empty(range); count++) {
        uintptr_t end = 0;
        for (int i = BLOCK_SIZES; regions->block_count && !end && i-- > 0;)
            end = regions->block_sizes >> i & 1 ? end_of_use(&regions->blocks[i], false, range, task) : 0;
        if (!end && !(end = end_of_use(&regions->map, true, range, task)))
            return false;
        range.start = end;
    }
    return range_is_empty(range);
}

static void replace_if_buried(HTask *user, HTask tombstone) {
    if (handle_is_live(*user) && task_state(user->slot) & TASK_RELEASED && user->slot->job.is_buried &&
        failure_is_unreported(user->slot))
        *user = tombstone;
}

static bool replace_buried_users(void *item, void *scope) {
    struct region *region = item;
    HTask tombstone = ((struct scope *)scope)->tombstone;
    replace_if_buried(&region->writer, tombstone);
    for (uint32_t i = 0; i < region->reader_count; i++)
        replace_if_buried(&region->readers[i], tombstone);
    return true;
}

RARE void regions_replace_buried(struct scope *scope) {
    if (scope->regions)
        filter(scope, replace_buried_users);
}

APART void regions_forget(struct scope *scope) {
    /* Clearing fewer saves less than making them again costs. */
    enum { WORTH_CLEARING = 64 };
    if (regions_count(scope) < (scope->is_traced || scope->regions->block_count ? 1 : WORTH_CLEARING))
        return;
    filter(scope, NULL);
    if (scope->regions->prune_at > MIN_RANGES_TO_PRUNE)
        scope->regions->prune_at = MIN_RANGES_TO_PRUNE;
}

void regions_close(struct scope *scope) {
    struct regions *regions = scope->regions;
    if (!regions)
        return;
    range_map_close(&regions->map);
    for (int i = 0; regions->blocks && i < BLOCK_SIZES; i++)
        range_map_close(&regions->blocks[i]);
    free(regions->blocks);
    free(regions);
}
