#include "device/storage.h"

#include "os/clock.h"

/* The transfers of a smaller part are too short to gain by overlapping. */
enum { MIN_DIVIDED_MAPPING_BYTES = 128 << 10 };

struct mapping {
    struct range range;
    void *buffer;
    uint64_t last_use;
    bool joins_parts;      /* it has grown for entries that overlap */
    bool was_needed_whole; /* or most of it, since it was last found empty */
};

/* ---- The layout: each call needs the directory's lock ---- */

static uintptr_t origin_of(struct range range) {
    return range.start - range.start % DEVICE_ALIGNMENT;
}

static size_t storage_bytes(struct range range) {
    return range.end - origin_of(range);
}

static struct location locate_in(const struct mapping *mapping, uintptr_t address) {
    return (struct location){mapping->buffer, address - origin_of(mapping->range)};
}

/* Where a mapped range starts. */
static struct location locate(struct storage *storage, struct range range) {
    const struct mapping *mapping = range_map_first(&storage->mappings, range);
    return mapping ? locate_in(mapping, range.start) : (struct location){0};
}

/* As much of `range`, from its first mapped byte on, as lies in one mapping. */
static struct range first_mapped(struct storage *storage, struct range range) {
    const struct mapping *mapping = range_map_first(&storage->mappings, range);
    return mapping ? range_intersection(range, mapping->range) : NO_BYTES;
}

static bool is_in_use(const struct storage *storage, const struct mapping *mapping) {
    return mapping->last_use == storage->uses ||
           !range_is_empty(directory_next_valid(storage->directory, &storage->memory, mapping->range));
}

/* Unmaps what overlaps `range`: all of it, or what is not in use. */
static void unmap(struct storage *storage, struct range range, bool takes_all) {
    for (struct mapping *mapping; (mapping = range_map_first(&storage->mappings, range));) {
        range.start = mapping->range.end;
        if (!takes_all && is_in_use(storage, mapping))
            continue;
        storage->device->release(storage->device, mapping->buffer);
        storage->mapped_bytes -= storage_bytes(mapping->range);
        range_map_erase(&storage->mappings, mapping);
    }
}

static void collect_now_and_then(struct storage *storage) {
    if (storage->mapped_bytes < storage->collect_at_bytes &&
        storage->mappings.count < storage->collect_at_count)
        return;
    unmap(storage, ALL_BYTES, false);
    storage->collect_at_bytes = 2 * storage->mapped_bytes + MIN_MAPPED_BYTES_TO_COLLECT;
    storage->collect_at_count = 2 * storage->mappings.count + MIN_MAPPINGS_TO_COLLECT;
}

/* `range` and the mappings that it overlaps. A mapping that grows gets room to grow further, or a sliding
 * window would copy all that lies behind it at every step. */
static struct range range_to_map(struct storage *storage, struct range range, bool leaves_room) {
    struct range old = {UINTPTR_MAX, 0}, rest = range;
    for (const struct mapping *mapping; (mapping = range_map_first(&storage->mappings, rest));) {
        old = range_hull(old, mapping->range);
        rest.start = mapping->range.end;
    }
    struct range block = {range.start / SHARED_MAPPING_BYTES * SHARED_MAPPING_BYTES,
                          round_up(range.end, SHARED_MAPPING_BYTES)};
    if (leaves_room && range_bytes(range) <= SHARED_MAPPING_BYTES / 4 &&
        !range_map_first(&storage->mappings, block))
        return block;
    range = range_hull(range, old);
    size_t room = leaves_room && !range_is_empty(old) ? range_bytes(old) / 2 : 0;
    struct range below = {old.start > room ? old.start - room : 0, range.start};
    struct range above = {range.end, old.end + room};
    if (room && range.start < old.start && !range_map_first(&storage->mappings, below))
        range = range_hull(range, below);
    if (room && range.end > old.end && !range_map_first(&storage->mappings, above))
        range = range_hull(range, above);
    return range;
}

static ce_status move_valid_bytes(struct storage *storage, const struct mapping *to) {
    struct range rest = to->range;
    ce_status status = CE_OK;
    for (struct range valid;
         status == CE_OK &&
         !range_is_empty(valid = directory_next_valid(storage->directory, &storage->memory, rest));
         rest.start = valid.end)
        for (struct range run; status == CE_OK && !range_is_empty(run = first_mapped(storage, valid));
             valid.start = run.end)
            status = storage->device->copy(storage->device, locate_in(to, run.start), locate(storage, run),
                                           range_bytes(run));
    ce_status awaited = storage->device->restart(storage->device); /* a download may come for them at once */
    return awaited != CE_OK ? awaited : status;
}

/* Puts `fresh` in place of the mappings inside it. The gaps become items first, since only that can fail. */
static bool replace_mappings(struct storage *storage, const struct mapping *fresh) {
    struct range_map *mappings = &storage->mappings;
    struct range rest = fresh->range;
    for (struct mapping *item; !range_is_empty(rest) && (item = range_map_piece(mappings, rest));)
        rest.start = item->range.end;
    bool fits = range_is_empty(rest);

    rest = fresh->range;
    struct mapping *previous = NULL;
    for (struct mapping *item; (item = range_map_first(mappings, rest)); previous = item) {
        rest.start = item->range.end;
        if (!fits && !item->buffer)
            range_map_erase(mappings, item);
        if (fits && item->buffer) {
            storage->device->release(storage->device, item->buffer);
            storage->mapped_bytes -= storage_bytes(item->range);
        }
        if (fits && previous)
            range_map_absorb(mappings, previous, item);
    }
    if (fits && previous) {
        *previous = *fresh;
        storage->mapped_bytes += storage_bytes(fresh->range);
    }
    return fits;
}

static ce_status allocate(struct storage *storage, size_t bytes, void **buffer) {
    struct device *device = storage->device;
    if (bytes > device->max_storage_bytes)
        return error_set(CE_ERR_MEMORY, "%s allows %zu in one buffer", device->name,
                         device->max_storage_bytes);
    if (storage->mapped_bytes + bytes > device->memory_bytes)
        return error_set(
            CE_ERR_MEMORY,
            "%s has %zu; use smaller tasks, or slice every output and do without flips and reductions",
            device->name, device->memory_bytes);
    return device->allocate(device, bytes, buffer);
}

/* A download must wait for the kernels that write any part of its storage. So a mapping that has come to
 * serve only separate parts, from one time that it is empty to the next, makes way for one for each part. */
static bool should_divide(const struct storage *storage, struct mapping *mapping, struct range part) {
    if (range_bytes(part) > range_bytes(mapping->range) / 2) {
        mapping->was_needed_whole = true;
        return false;
    }
    if (range_bytes(part) < MIN_DIVIDED_MAPPING_BYTES || mapping->joins_parts || is_in_use(storage, mapping))
        return false;
    bool should = !mapping->was_needed_whole;
    mapping->was_needed_whole = false;
    return should;
}

static ce_status map_range(struct storage *storage, struct range range, bool leaves_room) {
    struct mapping *mapping = range_map_first(&storage->mappings, range);
    if (mapping && range_contains(mapping->range, range) && !should_divide(storage, mapping, range))
        mapping->last_use = storage->uses;
    else if (!range_is_empty(range))
        mapping = NULL;
    if (mapping || range_is_empty(range))
        return CE_OK;

    unmap(storage, range, false);
    const struct mapping *old = range_map_first(&storage->mappings, range);
    bool moves_bytes = old;
    if (moves_bytes && !storage->preparation->is_alone)
        return CE_ERR_MEMORY;
    /* An old mapping may also be in the way only because it was made for memory that has been freed. */
    bool joins_parts =
        old && (old->joins_parts || old->last_use == storage->uses ||
                !range_is_empty(directory_next_valid(storage->directory, &storage->memory, range)));
    struct mapping fresh = {range_to_map(storage, range, leaves_room), NULL, storage->uses, joins_parts,
                            true};
    ce_status status = allocate(storage, storage_bytes(fresh.range), &fresh.buffer);
    if (status != CE_OK)
        return status;
    if (moves_bytes)
        status = move_valid_bytes(storage, &fresh);
    if (status == CE_OK && !replace_mappings(storage, &fresh))
        status = error_no_memory();
    if (status != CE_OK)
        storage->device->release(storage->device, fresh.buffer);
    return status;
}

static ce_status map_entries(struct storage *storage, struct ce_task *task, bool leaves_room) {
    ce_status status = CE_OK;
    FOR_EACH_ACCESS (access, task, storage->preparation->piece)
        if (status == CE_OK)
            status = map_range(storage, access.range, leaves_room);
    return status;
}

/* It keeps the directory's lock, since a task on the host may start to overwrite what it writes back. */
static ce_status evict_and_map(struct storage *storage, struct ce_task *task) {
    ce_status status = storage->device->restart(storage->device);
    storage->is_evicting = true;
    if (status == CE_OK)
        status = directory_write_back(storage->directory, &storage->carrier, ALL_BYTES, &storage->memory);
    storage->is_evicting = false;
    if (status != CE_OK)
        return status;
    unmap(storage, ALL_BYTES, true);
    status = map_entries(storage, task, false);
    if ((storage->preparation->is_too_large = status == CE_ERR_MEMORY))
        error_format("its buffers take %zu bytes, and %s", task_bytes(task, storage->preparation->piece),
                     ce_error(NULL));
    return status;
}

/* Gives each of the task's entries storage, evicting other bytes if it must. */
static ce_status map_task(struct storage *storage, struct ce_task *task) {
    struct preparation *preparation = storage->preparation;
    storage->uses++;
    ce_status status = preparation->evicts ? CE_ERR_MEMORY : map_entries(storage, task, true);
    if ((preparation->must_wait = status == CE_ERR_MEMORY && !preparation->is_alone))
        return CE_OK;
    if (status == CE_ERR_MEMORY && !preparation->evicts) {
        unmap(storage, ALL_BYTES, false);
        status = map_entries(storage, task, false);
    }
    if (status == CE_ERR_MEMORY)
        status = evict_and_map(storage, task);
    collect_now_and_then(storage);
    return status;
}

/* ---- The carrier ---- */

static struct storage *storage_of(struct carrier *carrier) {
    return CONTAINER_OF(carrier, struct storage, carrier);
}

static ce_status upload(struct storage *storage, struct range range) {
    struct preparation *preparation = storage->preparation;
    if (preparation->uploaded == 0) {
        if (preparation->before_upload)
            preparation->before_upload(preparation->context);
        preparation->first_upload_ns = clock_ns();
    }
    preparation->uploaded += range_bytes(range);
    return storage->device->upload(storage->device, locate(storage, range), (const void *)range.start,
                                   range_bytes(range));
}

static ce_status download(struct storage *storage, struct range range) {
    struct location location = locate(storage, range);
    bool drops_lock = !storage->is_evicting;
    if (drops_lock)
        directory_unlock(storage->directory);
    int64_t start = clock_ns();
    ce_status status =
        storage->device->download(storage->device, (void *)range.start, location, range_bytes(range));
    costs_record_transfer(storage->costs, &storage->carrier, true, range_bytes(range), clock_ns() - start);
    if (drops_lock)
        directory_lock(storage->directory);
    return status;
}

static ce_status copy(struct carrier *carrier, struct memory *to, struct memory *from, struct range rest) {
    struct storage *storage = storage_of(carrier);
    bool is_download = to->number == HOST_MEMORY;
    ce_status status = CE_OK;
    for (struct range run; status == CE_OK && !range_is_empty(run = first_mapped(storage, rest));
         rest.start = run.end) {
        status = is_download ? download(storage, run) : upload(storage, run);
        storage->copies[is_download] += status == CE_OK;
        storage->copied_bytes[is_download] += status == CE_OK ? range_bytes(run) : 0;
    }
    return status;
}

static void lock(struct carrier *carrier) {
    pthread_mutex_lock(&storage_of(carrier)->downloading);
}

static void unlock(struct carrier *carrier) {
    pthread_mutex_unlock(&storage_of(carrier)->downloading);
}

static void distrust(struct carrier *carrier) {
    storage_of(carrier)->device->is_lost = true;
}

static void *allocate_host(struct carrier *carrier, size_t bytes) {
    return storage_of(carrier)->device->allocate_pinned(storage_of(carrier)->device, bytes);
}

static bool free_host(struct carrier *carrier, void *address) {
    return storage_of(carrier)->device->free_pinned(storage_of(carrier)->device, address);
}

void storage_open(struct storage *storage, struct device *device) {
    storage->carrier = (struct carrier){.copy = copy,
                                        .lock = lock,
                                        .unlock = unlock,
                                        .distrust = distrust,
                                        .allocate_host = device->allocate_pinned ? allocate_host : NULL,
                                        .free_host = free_host,
                                        .latency_ns = DEVICE_ROUND_TRIP_NS,
                                        .bytes_per_ns = DEVICE_BYTES_PER_NS};
    storage->memory.carrier = &storage->carrier;
    storage->device = device;
    storage->mappings.item_bytes = sizeof(struct mapping);
    pthread_mutex_init(&storage->downloading, NULL);
}

void storage_close(struct storage *storage) {
    unmap(storage, ALL_BYTES, true);
    range_map_close(&storage->mappings);
    pthread_mutex_destroy(&storage->downloading);
}

/* ---- A task's bytes ---- */

/* Whether an early task's outputs could be as they were, if it never ran. */
static bool can_take_back(struct storage *storage, struct ce_task *task) {
    FOR_EACH_OUTPUT (output, task, WHOLE_TASK) {
        if (access_is_copied(task, output))
            return false;
        if (output.needs_old_bytes || output.is_flipped ||
            !directory_lacks(storage->directory, &storage->memory, output.range))
            continue;
        if (output.i >= 64 || directory_lists(storage->directory, output.range))
            return false;
        storage->preparation->replaced |= UINT64_C(1) << output.i;
    }
    return true;
}

static ce_status move_bytes(struct storage *storage, struct ce_task *task, struct call_entry *entries) {
    struct piece piece = storage->preparation->piece;
    ce_status status = directory_fetch_task(storage->directory, &storage->memory, task, piece);
    FOR_EACH_ACCESS (access, task, piece) {
        if (status == CE_OK && access.list == OUTPUTS && access_is_copied(task, access) &&
            (status = storage->device->copy(storage->device, locate(storage, access.range),
                                            locate(storage, task_range(task, INPUTS, access.i)),
                                            range_bytes(access.range))) == CE_OK)
            status = directory_assign(storage->directory, &storage->memory, access.range);
        /* A piece's location is where the whole entry would start, which may be outside the storage. */
        struct access seen = access.is_flipped ? task_access(task, OUTPUTS, access.i, piece) : access;
        entries->at = locate(storage, seen.range);
        entries++->at.offset -= seen.range.start - seen.entry.start;
    }
    return status;
}

ce_status storage_prepare(struct storage *storage, struct ce_task *task, struct preparation *preparation,
                          struct call_entry *entries) {
    if (preparation->is_alone)
        lock(&storage->carrier);
    directory_lock(storage->directory);
    storage->preparation = preparation;
    preparation->must_wait = preparation->is_early && !can_take_back(storage, task);
    ce_status status = preparation->must_wait ? CE_OK : map_task(storage, task);
    if (preparation->is_alone)
        unlock(&storage->carrier);
    if (status == CE_OK && !preparation->must_wait)
        status = move_bytes(storage, task, entries);
    directory_unlock(storage->directory);
    directory_await(storage->directory); /* or older bytes of an output might reach the host after the new */
    return status;
}

ce_status storage_commit(struct storage *storage, struct ce_task *task, struct piece piece) {
    directory_lock(storage->directory);
    ce_status status = directory_assign_task(storage->directory, &storage->memory, task, piece);
    directory_unlock(storage->directory);
    return status;
}

ce_status storage_take_back(struct storage *storage, struct ce_task *task, uint64_t replaced) {
    ce_status status = CE_OK;
    directory_lock(storage->directory);
    for (; replaced && status == CE_OK; replaced &= replaced - 1)
        status = directory_assign(storage->directory, &storage->directory->host,
                                  task_range(task, OUTPUTS, (uint32_t)__builtin_ctzll(replaced)));
    directory_unlock(storage->directory);
    return status;
}
