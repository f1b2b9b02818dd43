#include "core/regions.h"

#include "core/graph.h"
#include "core/manager.h"
#include "core/observe.h"

/* Whether a later task can ignore this one. With devices it cannot: a wait must still find it. */
static bool is_forgettable(HTask t, bool has_devices) {
    if (!handle_is_live(t))
        return true;
    return !has_devices && task_state(t.slot) & TASK_ENDED && !task_failure(t.slot);
}

static void depend_on(struct worker *self, HTask predecessor, struct ce_task *task) {
    if (UNLIKELY(self->lane))
        observe_edge(self->lane, predecessor, task);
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
    if (!self->lane) /* a trace shows edges from ended tasks too */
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
APART static void merge_if_alike(const struct worker *self, struct range_map *map, struct region *left,
                                 struct region *right) {
    if (!self->lane) {
        forget_ended_users(left, false);
        forget_ended_users(right, false);
    }
    if (have_same_users(left, right))
        range_map_absorb(map, left, right);
}

APART static bool read_in_pieces(struct worker *self, struct regions *regions, struct range range,
                                 HTask reader) {
    for (struct region *previous = NULL; !range_is_empty(range);) {
        struct region *region = range_map_piece(&regions->map, range);
        if (!region || !add_reader(self, region, reader))
            return false;
        if (previous && !self->tm->directory)
            merge_if_alike(self, &regions->map, previous, region);
        range.start = region->range.end;
        previous = region;
    }
    return true;
}

static bool infer_read(struct worker *self, struct regions *regions, struct range range, HTask reader) {
    struct region *region = range_map_recall(&regions->map, range);
    return LIKELY(region) ? add_reader(self, region, reader) : read_in_pieces(self, regions, range, reader);
}

static void set_writer(struct worker *self, const struct regions *regions, struct region *region,
                       HTask writer) {
    /* Readers come after the writer, so they stand for it. */
    if (region->reader_count == 0)
        depend_on(self, region->writer, writer.slot);
    for (uint32_t i = 0; i < region->reader_count; i++)
        depend_on(self, region->readers[i], writer.slot);
    region->writer = writer;
    region->reader_count = 0;
    region->claims = 1;
    region->first_claim = regions->latest_claim;
}

APART static bool write_in_pieces(struct worker *self, struct regions *regions, struct range range,
                                  HTask writer) {
    for (struct region *previous = NULL; !range_is_empty(range);) {
        struct region *region = range_map_piece(&regions->map, range);
        if (!region)
            return false;
        set_writer(self, regions, region, writer);
        if (previous)
            range_map_absorb(&regions->map, previous, region);
        range.start = region->range.end;
        previous = region;
    }
    return true;
}

static bool infer_write(struct worker *self, struct regions *regions, struct range range, HTask writer) {
    struct region *region = range_map_recall(&regions->map, range);
    if (!region)
        return write_in_pieces(self, regions, range, writer);
    set_writer(self, regions, region, writer);
    return true;
}

/* The newest users are the likeliest to be alive, and one is enough. */
static bool has_users(void *item, void *context) {
    (void)context;
    const struct region *region = item;
    for (uint32_t i = region->reader_count; i-- > 0;)
        if (!is_forgettable(region->readers[i], false))
            return true;
    return !is_forgettable(region->writer, false);
}

RARE static struct regions *regions_create(void) {
    struct regions *regions = calloc(1, sizeof *regions);
    if (regions)
        regions->map.item_bytes = sizeof(struct region);
    return regions;
}

/* Readies the scope's regions for a task; false if memory runs out. With devices `prune_at` stays 0, so
 * each task comes here, and no region goes before a wait has returned it. */
APART static bool prepare(struct worker *self, struct scope *scope, struct ce_task *task) {
    if (!scope->regions && !(scope->regions = regions_create()))
        return false;
    struct regions *regions = scope->regions;
    if (self->tm->directory) {
        task->details->devices.claim = ++regions->latest_claim;

    } else if (scope->is_traced && regions->map.count < MAX_TRACED_RANGES) {
        regions->prune_at = MAX_TRACED_RANGES;
    } else if (regions->map.count >= regions->prune_at) {
        if (regions->map.count > scope->count) /* or else they take less memory than the pending tasks */
            range_map_filter(&regions->map, has_users, NULL);
        regions->prune_at = 2 * regions->map.count + MIN_RANGES_TO_PRUNE;
    }
    return true;
}

HOT APART void regions_infer(struct worker *self, struct scope *scope, struct ce_task *task) {
    bool fits = LIKELY(scope->regions && scope->regions->map.count < scope->regions->prune_at) ||
                prepare(self, scope, task);
    struct regions *regions = scope->regions;
    HTask handle = task_handle(task);
    /* Outputs go first, so that an input in place finds the task as its writer and adds nothing. */
    const ce_buffer_ *output = task_buffers(task, OUTPUTS), *input = task_buffers(task, INPUTS);
    for (uint32_t left = task->counts[OUTPUTS]; left > 0 && LIKELY(fits); left--)
        fits = infer_write(self, regions, buffer_range(*output++), handle);
    for (uint32_t left = task->counts[INPUTS]; left > 0 && LIKELY(fits); left--)
        fits = infer_read(self, regions, buffer_range(*input++), handle);
    if (UNLIKELY(!fits))
        scope_break_at(scope, task);
}

static void replace_if_buried(TaskManager *tm, HTask *user, HTask tombstone) {
    if (handle_is_live(*user) && task_state(user->slot) & TASK_RELEASED && user->slot->job.is_buried &&
        failure_is_unreported(tm, user->slot))
        *user = tombstone;
}

RARE void regions_replace_buried(struct regions *regions, TaskManager *tm, HTask tombstone) {
    struct range rest = ALL_BYTES;
    for (struct region *region; (region = range_map_first(&regions->map, rest));) {
        rest.start = region->range.end;
        replace_if_buried(tm, &region->writer, tombstone);
        for (uint32_t i = 0; i < region->reader_count; i++)
            replace_if_buried(tm, &region->readers[i], tombstone);
    }
}

APART void regions_forget(struct regions *regions, bool forgets_all) {
    /* Clearing fewer saves less than making them again costs. */
    enum { WORTH_CLEARING = 64 };
    if (regions->map.count < (forgets_all ? 1 : WORTH_CLEARING) || regions->has_unreturned)
        return;
    range_map_filter(&regions->map, NULL, NULL);
    if (regions->prune_at > MIN_RANGES_TO_PRUNE)
        regions->prune_at = MIN_RANGES_TO_PRUNE;
}

void regions_destroy(struct regions *regions) {
    if (regions)
        range_map_close(&regions->map);
    free(regions);
}
