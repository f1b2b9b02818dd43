/* Lays host address ranges out in a device's memory. Only the device's own thread changes the layout, and
 * only between two tasks. */
#include "core/directory_state.h"
#include "os/memory.h"

/* The transfers of a smaller part are too short to gain by overlapping. */
enum { MIN_DIVIDED_MAPPING_BYTES = 128 << 10 };

static uintptr_t origin_of(struct range range) {
    return range.start - range.start % DEVICE_ALIGNMENT;
}

static size_t storage_bytes(struct range range) {
    return range.end - origin_of(range);
}

static struct location locate_in(const struct mapping *mapping, uintptr_t address) {
    return (struct location){mapping->storage, address - origin_of(mapping->range)};
}

struct location storage_locate(struct memory *memory, struct range range) {
    const struct mapping *mapping = range_map_first(&memory->mappings, range);
    return mapping ? locate_in(mapping, range.start) : (struct location){0};
}

/* The first segment in *rest that is valid in `memory`, which it takes off *rest; or NULL. */
static const struct segment *next_valid(struct directory *directory, const struct memory *memory,
                                        struct range *rest) {
    struct range clipped;
    for (const struct segment *segment; (segment = directory_next(directory, rest, &clipped));)
        if (segment_is_in(segment, memory->number))
            return segment;
    return NULL;
}

static bool is_in_use(struct directory *directory, const struct memory *memory,
                      const struct mapping *mapping) {
    struct range range = mapping->range;
    return mapping->last_use == memory->uses || next_valid(directory, memory, &range);
}

static void unmap(struct memory *memory, struct mapping *mapping) {
    memory->device->release(memory->device, mapping->storage);
    memory->mapped_bytes -= storage_bytes(mapping->range);
    range_map_erase(&memory->mappings, mapping);
}

/* Unmaps what overlaps `range` and is not in use; all of it, without a directory. */
static void unmap_unused(struct directory *directory, struct memory *memory, struct range range) {
    for (struct mapping *mapping; (mapping = range_map_first(&memory->mappings, range));) {
        range.start = mapping->range.end;
        if (!directory || !is_in_use(directory, memory, mapping))
            unmap(memory, mapping);
    }
}

void storage_close(struct memory *memory) {
    unmap_unused(NULL, memory, ALL_BYTES);
    range_map_close(&memory->mappings);
}

static void collect_now_and_then(struct directory *directory, struct memory *memory) {
    if (memory->mapped_bytes < memory->collect_at_bytes && memory->mappings.count < memory->collect_at_count)
        return;
    unmap_unused(directory, memory, ALL_BYTES);
    memory->collect_at_bytes = 2 * memory->mapped_bytes + MIN_MAPPED_BYTES_TO_COLLECT;
    memory->collect_at_count = 2 * memory->mappings.count + MIN_MAPPINGS_TO_COLLECT;
}

/* `range` and the mappings that it overlaps. A mapping that grows gets room to grow further, or a sliding
 * window would copy all that lies behind it at every step. */
static struct range range_to_map(struct memory *memory, struct range range, bool leaves_room) {
    struct range old = {UINTPTR_MAX, 0}, rest = range;
    for (const struct mapping *mapping; (mapping = range_map_first(&memory->mappings, rest));) {
        old = range_hull(old, mapping->range);
        rest.start = mapping->range.end;
    }
    struct range block = {range.start / SHARED_MAPPING_BYTES * SHARED_MAPPING_BYTES,
                          round_up(range.end, SHARED_MAPPING_BYTES)};
    if (leaves_room && range_bytes(range) <= SHARED_MAPPING_BYTES / 4 &&
        !range_map_first(&memory->mappings, block))
        return block;
    range = range_hull(range, old);
    size_t room = leaves_room && !range_is_empty(old) ? range_bytes(old) / 2 : 0;
    struct range below = {old.start > room ? old.start - room : 0, range.start};
    struct range above = {range.end, old.end + room};
    if (room && range.start < old.start && !range_map_first(&memory->mappings, below))
        range = range_hull(range, below);
    if (room && range.end > old.end && !range_map_first(&memory->mappings, above))
        range = range_hull(range, above);
    return range;
}

static ce_status move_valid_bytes(struct directory *directory, struct memory *memory,
                                  const struct mapping *to) {
    struct range rest = to->range;
    ce_status status = CE_OK;
    for (const struct segment *segment; status == CE_OK && (segment = next_valid(directory, memory, &rest));)
        status = memory->device->copy(memory->device, locate_in(to, segment->range.start),
                                      storage_locate(memory, segment->range), range_bytes(segment->range));
    ce_status awaited = memory->device->restart(memory->device); /* a download may come for them at once */
    return awaited != CE_OK ? awaited : status;
}

/* Puts `fresh` in place of the mappings inside it. The gaps become items first, since only that can fail. */
static bool replace_mappings(struct memory *memory, const struct mapping *fresh) {
    struct range_map *mappings = &memory->mappings;
    struct range rest = fresh->range;
    for (struct mapping *piece; !range_is_empty(rest) && (piece = range_map_piece(mappings, rest));)
        rest.start = piece->range.end;
    bool fits = range_is_empty(rest);

    rest = fresh->range;
    struct mapping *previous = NULL;
    for (struct mapping *piece; (piece = range_map_first(mappings, rest)); previous = piece) {
        rest.start = piece->range.end;
        if (!fits && !piece->storage)
            range_map_erase(mappings, piece);
        if (fits && piece->storage) {
            memory->device->release(memory->device, piece->storage);
            memory->mapped_bytes -= storage_bytes(piece->range);
        }
        if (fits && previous)
            range_map_absorb(mappings, previous, piece);
    }
    if (fits && previous) {
        *previous = *fresh;
        memory->mapped_bytes += storage_bytes(fresh->range);
    }
    return fits;
}

static ce_status allocate(struct memory *memory, size_t bytes, void **storage) {
    struct device *device = memory->device;
    if (bytes > device->max_storage_bytes)
        return error_set(CE_ERR_MEMORY, "%s allows %zu in one buffer", device->name,
                         device->max_storage_bytes);
    if (memory->mapped_bytes + bytes > device->memory_bytes)
        return error_set(
            CE_ERR_MEMORY,
            "%s has %zu; use smaller tasks, or slice every output and do without flips and reductions",
            device->name, device->memory_bytes);
    return device->allocate(device, bytes, storage);
}

/* A download must wait for the kernels that write any part of its storage. So a mapping that has come to
 * serve only separate parts, from one time that it is empty to the next, makes way for one for each part. */
static bool should_divide(struct directory *directory, const struct memory *memory, struct mapping *mapping,
                          struct range part) {
    if (range_bytes(part) > range_bytes(mapping->range) / 2) {
        mapping->was_needed_whole = true;
        return false;
    }
    if (range_bytes(part) < MIN_DIVIDED_MAPPING_BYTES || mapping->has_grown ||
        is_in_use(directory, memory, mapping))
        return false;
    bool should = !mapping->was_needed_whole;
    mapping->was_needed_whole = false;
    return should;
}

static ce_status map_range(struct directory *directory, struct memory *memory, struct range range,
                           struct preparation *preparation, bool leaves_room) {
    struct mapping *mapping = range_map_first(&memory->mappings, range);
    if (mapping && mapping->range.start <= range.start && range.end <= mapping->range.end &&
        !should_divide(directory, memory, mapping, range))
        mapping->last_use = memory->uses;
    else if (!range_is_empty(range))
        mapping = NULL;
    if (mapping || range_is_empty(range))
        return CE_OK;

    unmap_unused(directory, memory, range);
    bool moves_bytes = range_map_first(&memory->mappings, range);
    if (moves_bytes && !preparation->is_alone)
        return CE_ERR_MEMORY;
    struct mapping fresh = {range_to_map(memory, range, leaves_room), NULL, memory->uses, moves_bytes, true};
    ce_status status = allocate(memory, storage_bytes(fresh.range), &fresh.storage);
    if (status != CE_OK)
        return status;
    if (moves_bytes)
        status = move_valid_bytes(directory, memory, &fresh);
    if (status == CE_OK && !replace_mappings(memory, &fresh))
        status = error_no_memory();
    if (status != CE_OK)
        memory->device->release(memory->device, fresh.storage);
    return status;
}

static ce_status map_entries(struct directory *directory, struct memory *memory, struct ce_task *task,
                             struct preparation *preparation, bool leaves_room) {
    ce_status status = CE_OK;
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list] && status == CE_OK; i++)
            status = map_range(directory, memory, piece_range(task, list, i, preparation->piece), preparation,
                               leaves_room);
    return status;
}

/* The bytes that the task needs together, counting those that entries share more than once. */
static size_t bytes_needed(struct ce_task *task, struct piece piece) {
    size_t bytes = 0;
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++)
            bytes += range_bytes(piece_range(task, list, i, piece));
    return bytes;
}

static ce_status map_entries_alone(struct directory *directory, struct memory *memory, struct ce_task *task,
                                   struct preparation *preparation) {
    ce_status status = memory->device->restart(memory->device);
    if (status == CE_OK)
        status = directory_evict(directory, memory);
    if (status != CE_OK)
        return status;
    unmap_unused(NULL, memory, ALL_BYTES);
    status = map_entries(directory, memory, task, preparation, false);
    preparation->is_too_large = status == CE_ERR_MEMORY;
    return status;
}

ce_status storage_map_task(struct directory *directory, struct memory *memory, struct ce_task *task,
                           struct preparation *preparation) {
    memory->uses++;
    ce_status status =
        preparation->evicts ? CE_ERR_MEMORY : map_entries(directory, memory, task, preparation, true);
    if (status == CE_ERR_MEMORY && !preparation->is_alone) {
        preparation->must_wait = true;
        return CE_OK;
    }
    if (status == CE_ERR_MEMORY && !preparation->evicts) {
        unmap_unused(directory, memory, ALL_BYTES);
        status = map_entries(directory, memory, task, preparation, false);
    }
    if (status == CE_ERR_MEMORY)
        status = map_entries_alone(directory, memory, task, preparation);
    if (preparation->is_too_large)
        error_format("its buffers take %zu bytes, and %s", bytes_needed(task, preparation->piece),
                     ce_error(NULL));
    collect_now_and_then(directory, memory);
    return status;
}
