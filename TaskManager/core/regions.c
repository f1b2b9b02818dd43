#include "core/regions.h"

#include "core/graph.h"
#include "core/manager.h"

/* Whether a later task can ignore this one. With devices it cannot: a wait must still find it. */
static bool is_forgettable(HTask t, bool has_devices) {
    if (!handle_is_live(t))
        return true;
    return !has_devices && task_state(t.slot) & TASK_ENDED && !task_failure(t.slot);
}

static void depend_on(struct worker *self, HTask predecessor, struct ce_task *task) {
    if (handle_is_live(predecessor) && predecessor.slot != task)
        graph_add_edge(self, predecessor.slot, task);
}

static bool handles_are_equal(HTask a, HTask b) {
    return a.slot == b.slot && a.generation == b.generation;
}

static void forget_ended_users(struct region *region, bool has_devices) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < region->reader_count; i++)
        if (!is_forgettable(region->readers[i], has_devices))
            region->readers[kept++] = region->readers[i];
    region->reader_count = kept;
    if (is_forgettable(region->writer, has_devices))
        region->writer = (HTask){0};
}

APART static bool make_room_for_reader(struct worker *self, struct region *region) {
    forget_ended_users(region, self->tm->directory);
    if (region->reader_count < REGION_READERS)
        return true;
    struct ce_task *join = scope_reserve(self->scope) ? task_create(self, NULL) : NULL;
    if (!join)
        return false;
    for (uint32_t i = 0; i < REGION_READERS; i++)
        depend_on(self, region->readers[i], join);
    region->readers[0] = task_handle(join);
    region->reader_count = 1;
    graph_admit_join(self->scope, join);
    return true;
}

static bool add_reader(struct worker *self, struct region *region, HTask reader) {
    if (handles_are_equal(region->writer, reader) ||
        (region->reader_count && handles_are_equal(region->readers[region->reader_count - 1], reader)))
        return true;
    depend_on(self, region->writer, reader.slot);
    if (UNLIKELY(region->reader_count == REGION_READERS) && !make_room_for_reader(self, region))
        return false;
    region->readers[region->reader_count++] = reader;
    region->claims++;
    return true;
}

static bool have_same_users(const struct region *a, const struct region *b) {
    bool are_same = a->reader_count == b->reader_count && handles_are_equal(a->writer, b->writer);
    for (uint32_t i = 0; are_same && i < a->reader_count; i++)
        are_same = handles_are_equal(a->readers[i], b->readers[i]);
    return are_same;
}

/* Heals old cuts, or each read of a buffer that was written in pieces would visit them all. */
APART static void merge_if_alike(struct range_map *map, struct region *left, struct region *right) {
    forget_ended_users(left, false);
    forget_ended_users(right, false);
    if (have_same_users(left, right))
        range_map_absorb(map, left, right);
}

static bool infer_read(struct worker *self, struct regions *regions, struct range range, HTask reader) {
    for (struct region *previous = NULL; !range_is_empty(range);) {
        struct region *region = range_map_piece(&regions->map, range);
        if (UNLIKELY(!region || !add_reader(self, region, reader)))
            return false;
        if (previous && !self->tm->directory)
            merge_if_alike(&regions->map, previous, region);
        range.start = region->range.end;
        previous = region;
    }
    return true;
}

static bool infer_write(struct worker *self, struct regions *regions, struct range range, HTask writer) {
    for (struct region *previous = NULL; !range_is_empty(range);) {
        struct region *region = range_map_piece(&regions->map, range);
        if (UNLIKELY(!region))
            return false;
        /* Readers come after the writer, so they stand for it. */
        if (region->reader_count == 0)
            depend_on(self, region->writer, writer.slot);
        for (uint32_t i = 0; i < region->reader_count; i++)
            depend_on(self, region->readers[i], writer.slot);
        region->writer = writer;
        region->reader_count = 0;
        region->claims = 1;
        region->first_claim = regions->latest_claim;
        if (previous)
            range_map_absorb(&regions->map, previous, region);
        range.start = region->range.end;
        previous = region;
    }
    return true;
}

static bool has_users(void *item, void *context) {
    (void)context;
    struct region *region = item;
    forget_ended_users(region, false);
    return region->writer.slot || region->reader_count;
}

APART static void prune(struct regions *regions) {
    range_map_filter(&regions->map, has_users, NULL);
    regions->prune_at = 2 * regions->map.count + MIN_RANGES_TO_PRUNE;
}

APART static struct regions *regions_create(struct worker *self) {
    struct regions *regions = self->spare_regions;
    if (regions) {
        self->spare_regions = regions->next_spare;
        regions->next_spare = NULL;
    } else if ((regions = calloc(1, sizeof *regions))) {
        regions->map.item_bytes = sizeof(struct region);
        regions->prune_at = MIN_RANGES_TO_PRUNE;
    }
    return regions;
}

void regions_infer(struct worker *self, struct scope *scope, struct ce_task *task) {
    if (UNLIKELY(!scope->regions) && !(scope->regions = regions_create(self))) {
        scope_break_at(scope, task);
        return;
    }
    struct regions *regions = scope->regions;
    if (UNLIKELY(self->tm->directory))
        task->details->options.claim = ++regions->latest_claim;
    else if (UNLIKELY(regions->map.count >= regions->prune_at))
        prune(regions);

    /* Outputs go first, so that an input in place finds the task as its writer and adds nothing. */
    HTask handle = task_handle(task);
    bool fits = true;
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++)
        fits &= infer_write(self, regions, task_range(task, OUTPUTS, i), handle);
    for (uint32_t i = 0; i < task->counts[INPUTS]; i++)
        fits &= infer_read(self, regions, task_range(task, INPUTS, i), handle);
    if (UNLIKELY(!fits))
        scope_break_at(scope, task);
}

void regions_clear(struct regions *regions) {
    range_map_filter(&regions->map, NULL, NULL);
    regions->prune_at = MIN_RANGES_TO_PRUNE;
    regions->has_unreturned = false;
}

void regions_recycle(struct worker *self, struct regions *regions) {
    regions_clear(regions);
    regions->next_spare = self->spare_regions;
    self->spare_regions = regions;
}

void regions_destroy_all(struct regions *regions) {
    while (regions) {
        struct regions *next = regions->next_spare;
        range_map_close(&regions->map);
        free(regions);
        regions = next;
    }
}
