#include "device/storage.h"

#include "os/clock.h"

/* ---- Room: each call needs the directory's lock ---- */

static ce_status map_entries(struct storage *storage, struct ce_task *task, bool leaves_room) {
    FOR_EACH_ACCESS (access, task, storage->preparation->piece) {
        struct footprint span = packing_span_of(task, access);
        ce_status status =
            mappings_add(&storage->mappings, &span, storage->preparation->is_alone, leaves_room);
        if (status != CE_OK)
            return status;
    }
    return CE_OK;
}

/* It keeps the directory's lock while it writes back, since a task on the host may start to overwrite that.
 */
static ce_status write_back_and_drop(struct storage *storage, struct footprint footprint) {
    storage->is_evicting = true;
    ce_status status = directory_evict(storage->directory, &storage->memory, footprint);
    storage->is_evicting = false;
    return status;
}

static ce_status evict(struct storage *storage, struct mapping *mapping) {
    struct directory *directory = storage->directory;
    bool takes_lock = !storage->preparation->is_alone &&
                      directory_lacks(directory, &directory->host, mapping->packing.host);
    if (takes_lock) {
        directory_unlock(directory);
        pthread_mutex_lock(&storage->downloading);
        directory_lock(directory);
    }
    ce_status status = write_back_and_drop(storage, mapping->packing.host);
    if (takes_lock)
        pthread_mutex_unlock(&storage->downloading);
    return status == CE_OK ? mappings_remove(&storage->mappings, mapping) : status;
}

/* CE_ERR_MEMORY, with ce_error as it was, if nothing should go yet. */
static ce_status evict_one(struct storage *storage) {
    if (uploads_release(&storage->uploads, &storage->streams))
        return CE_OK;
    struct mapping *victim =
        eviction_choose(&storage->eviction, &storage->mappings, storage->preparation->is_ahead);
    return victim ? evict(storage, victim) : CE_ERR_MEMORY;
}

static ce_status evict_and_map(struct storage *storage, struct ce_task *task) {
    struct mappings *mappings = &storage->mappings;
    ce_status status = CE_OK;
    if (storage->preparation->sacrifice == EVICTS_SOME)
        for (size_t kept = mappings->bytes - mappings->bytes / 4; mappings->bytes > kept && status == CE_OK;)
            status = evict_one(storage);
    if (status != CE_OK && status != CE_ERR_MEMORY)
        return status;
    while ((status = map_entries(storage, task, false)) == CE_ERR_MEMORY && mappings->wanted_bytes &&
           (status = evict_one(storage)) == CE_OK) {
    }
    return status;
}

static ce_status evict_all_and_map(struct storage *storage, struct ce_task *task) {
    ce_status status = streams_restart(&storage->streams, 0);
    if (status == CE_OK)
        status = write_back_and_drop(storage, footprint_of_range(ALL_BYTES));
    if (status != CE_OK)
        return status;
    mappings_clear(&storage->mappings);
    results_clear(&storage->results, storage->device);
    uploads_release(&storage->uploads, &storage->streams);
    status = map_entries(storage, task, false);
    if ((storage->preparation->is_too_large = status == CE_ERR_MEMORY))
        error_format("its buffers take %zu bytes, and %s", task_bytes(task, storage->preparation->piece),
                     ce_error(NULL));
    return status;
}

ce_status storage_map_entries(struct storage *storage, struct ce_task *task) {
    ce_status status =
        storage->preparation->sacrifice == KEEPS_ALL ? map_entries(storage, task, true) : CE_ERR_MEMORY;
    return status == CE_ERR_MEMORY && storage->preparation->sacrifice != EVICTS_ALL
               ? evict_and_map(storage, task)
               : status;
}

/* Gives each of the task's entries storage, evicting other bytes if it must. */
static ce_status map_task(struct storage *storage, struct ce_task *task) {
    struct preparation *preparation = storage->preparation;
    storage->mappings.uses++;
    ce_status status = storage_map_entries(storage, task);
    if ((preparation->must_wait = status == CE_ERR_MEMORY && !preparation->is_alone))
        return CE_OK;
    if (status == CE_ERR_MEMORY)
        status = evict_all_and_map(storage, task);
    ce_status collected = mappings_collect_now_and_then(&storage->mappings);
    return status != CE_OK ? status : collected;
}

/* Comes before a write in `stream`, or in an unknown one for STREAMS. It may drop the lock. */
static void await_download(struct storage *storage, const struct mapping *mapping, int stream) {
    while (storage->source == mapping && storage->source_stream != stream) {
        directory_unlock(storage->directory);
        pthread_mutex_lock(&storage->reading);
        pthread_mutex_unlock(&storage->reading);
        sched_yield(); /* the reader needs the directory's lock to say that it is done */
        directory_lock(storage->directory);
    }
}

/* ---- The carrier ---- */

static struct storage *storage_of(struct carrier *carrier) {
    return CONTAINER_OF(carrier, struct storage, carrier);
}

static ce_status count_copy(struct storage *storage, bool is_download, const struct footprint *part,
                            ce_status status) {
    storage->copies[is_download] += status == CE_OK;
    storage->copied_bytes[is_download] += status == CE_OK ? footprint_bytes(part) : 0;
    return status;
}

static ce_status upload(void *context, const struct footprint *part, struct mapping *mapping, size_t offset,
                        struct pitches pitches) {
    struct storage *storage = context;
    struct streams *streams = &storage->streams;
    struct preparation *preparation = storage->preparation;
    await_download(storage, mapping, STREAMS);
    bool passes =
        (preparation->is_ahead || preparation->runs_beside) && uploads_can_pass(streams, &mapping->usage);
    if (preparation->is_ahead && !passes)
        return CE_ERR_CANCELLED;
    if (preparation->uploaded == 0) {
        if (!preparation->is_ahead) /* the tasks before it need not wait for this */
            streams_close_batch(streams, storage->device->stream);
        preparation->first_upload_ns = clock_ns();
    }
    preparation->uploaded += footprint_bytes(part);
    results_spoil(&storage->results, footprint_hull(part));
    struct rectangle rectangle = rectangle_of(part);
    rectangle.to = pitches;
    struct location to = {mapping->storage, offset};
    const void *from = (const void *)part->start;
    size_t room = storage->device->memory_bytes - storage->mappings.bytes;
    return count_copy(
        storage, false, part,
        passes ? uploads_pass(streams, &mapping->usage, to, from, rectangle)
               : uploads_send(&storage->uploads, streams, room, &mapping->usage, to, from, rectangle));
}

static ce_status read_place(struct storage *storage, const struct footprint *part, struct location at,
                            struct pitches pitches, int stream) {
    int64_t start = clock_ns();
    struct range rest = footprint_hull(part);
    ce_status status =
        footprint_is_run(part) ? results_download(&storage->results, &storage->streams, &rest) : CE_OK;
    struct rectangle rectangle = rectangle_of(part);
    rectangle.from = pitches;
    rectangle.bytes -= rest.start - part->start;
    at.offset += rest.start - part->start;
    if (status == CE_OK && rectangle.bytes > 0)
        status = streams_download(&storage->streams, stream, (void *)rest.start, at, rectangle);
    costs_record_transfer(storage->costs, &storage->carrier, true, footprint_bytes(part), clock_ns() - start);
    return count_copy(storage, true, part, status);
}

static ce_status download(void *context, const struct footprint *part, struct mapping *mapping, size_t offset,
                          struct pitches pitches) {
    struct storage *storage = context;
    struct location at = {mapping->storage, offset};
    int stream = streams_for_download(&storage->streams, &mapping->usage);
    if (storage->is_evicting)
        return read_place(storage, part, at, pitches, stream);
    /* Nothing keeps a later task from writing the very bytes of an early return. */
    if (storage->carrier.early.bytes &&
        (storage->carrier.is_overtaken || streams_are_writing(&storage->streams, &mapping->usage)))
        return CE_ERR_CANCELLED;
    storage->source = mapping;
    storage->source_stream = stream;
    pthread_mutex_lock(&storage->reading);
    directory_unlock(storage->directory);
    ce_status status = read_place(storage, part, at, pitches, stream);
    pthread_mutex_unlock(&storage->reading);
    directory_lock(storage->directory);
    storage->source = NULL;
    return status;
}

static ce_status copy(struct carrier *carrier, struct memory *to, struct memory *from,
                      const struct footprint *footprint) {
    return mappings_each_place(&storage_of(carrier)->mappings, footprint,
                               to->number == HOST_MEMORY ? download : upload, storage_of(carrier));
}

static void lock(struct carrier *carrier) {
    pthread_mutex_lock(&storage_of(carrier)->downloading);
}

static void unlock(struct carrier *carrier) {
    pthread_mutex_unlock(&storage_of(carrier)->downloading);
}

/* Any other copy to the host has ended by the time that it counts. */
static void fence(struct carrier *carrier) {
    if (carrier->is_overtaken) {
        lock(carrier);
        unlock(carrier);
    }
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

static void save_results(struct streams *streams) {
    results_save(&CONTAINER_OF(streams, struct storage, streams)->results, streams);
}

void storage_open(struct storage *storage, struct device *device) {
    storage->carrier = (struct carrier){.copy = copy,
                                        .lock = lock,
                                        .unlock = unlock,
                                        .fence = fence,
                                        .distrust = distrust,
                                        .allocate_host = device->allocate_pinned ? allocate_host : NULL,
                                        .free_host = free_host,
                                        .latency_ns = DEVICE_ROUND_TRIP_NS,
                                        .bytes_per_ns = DEVICE_BYTES_PER_NS};
    storage->memory.carrier = &storage->carrier;
    storage->device = device;
    streams_open(&storage->streams, device, save_results);
    mappings_open(&storage->mappings, &storage->streams, &storage->memory);
    pthread_mutex_init(&storage->reading, NULL);
    pthread_mutex_init(&storage->downloading, NULL);
    pthread_mutex_init(&storage->results.mutex, NULL);
}

void storage_start(struct storage *storage, struct directory *directory, struct costs *costs) {
    storage->directory = storage->mappings.directory = directory;
    storage->costs = costs;
}

void storage_close(struct storage *storage) {
    char unheard[ERROR_BYTES];
    error_divert(unheard);
    for (int stream = 0; stream < BATCHED_STREAMS; stream++)
        if (streams_is_busy(&storage->streams, stream))
            streams_restart(&storage->streams, stream);
    error_divert(NULL);
    uploads_release(&storage->uploads, &storage->streams);
    eviction_close(&storage->eviction);
    mappings_close(&storage->mappings);
    pthread_mutex_destroy(&storage->reading);
    results_clear(&storage->results, storage->device);
    pthread_mutex_destroy(&storage->results.mutex);
    pthread_mutex_destroy(&storage->downloading);
}

/* ---- A task's bytes ---- */

/* Whether an early task's outputs could be as they were, if it never ran. */
static bool can_take_back(struct storage *storage, struct ce_task *task) {
    FOR_EACH_OUTPUT (output, task, WHOLE_TASK) {
        if (access_is_copied(task, output))
            return false;
        if (output.needs_old_bytes || output.is_flipped)
            continue;
        bool lacks = false, host_lacks = false;
        FOR_EACH_FOOTPRINT (walk, task, output) {
            lacks = lacks || directory_lacks(storage->directory, &storage->memory, walk.footprint);
            host_lacks =
                host_lacks || directory_lacks(storage->directory, &storage->directory->host, walk.footprint);
        }
        if (!lacks)
            continue;
        if (output.i >= 64 || host_lacks)
            return false;
        storage->preparation->replaced |= UINT64_C(1) << output.i;
    }
    return true;
}

struct mapping *storage_locate_entry(struct storage *storage, struct ce_task *task, struct access access,
                                     struct call_entry *entry) {
    struct footprint span = packing_span_of(task, access);
    if (span.bytes == 0)
        return NULL;
    struct mapping *mapping = mappings_at(&storage->mappings, span.start);
    entry->at.storage = mapping->storage;
    packing_place_entry(&mapping->packing, &span, access.entry, task_geometry(task)->groups, entry);
    return mapping;
}

ce_status storage_use(struct storage *storage, struct mapping *mapping, bool writes) {
    if (writes)
        await_download(storage, mapping, storage->device->stream);
    enum storage_use use = !writes ? READS : storage->preparation->shares ? WRITES_ITS_BYTES : WRITES;
    return streams_use(&storage->streams, &mapping->usage, use);
}

static ce_status place_entry(struct storage *storage, struct ce_task *task, struct access access,
                             struct call_entry *entry) {
    struct mapping *mapping = storage_locate_entry(storage, task, access, entry);
    return mapping ? storage_use(storage, mapping, access.list == OUTPUTS) : CE_OK;
}

static ce_status move_bytes(struct storage *storage, struct ce_task *task, struct call_entry *entries) {
    struct piece piece = storage->preparation->piece;
    struct call_entry *entry = entries;
    ce_status status = directory_fetch_task(storage->directory, &storage->memory, task, piece);
    if (storage->preparation->uploaded)
        streams_close_batch(&storage->streams, UPLOAD_STREAM);
    FOR_EACH_ACCESS (access, task, piece)
        if (status == CE_OK)
            status = place_entry(storage, task, access, entry++);
    FOR_EACH_OUTPUT (output, task, piece) {
        results_spoil(&storage->results, output.range);
        entry = &entries[task->counts[INPUTS] + output.i];
        if (status == CE_OK && access_is_copied(task, output) &&
            (status = storage->device->copy(storage->device, entry->at, entries[output.i].at,
                                            rectangle_of_run(entry->size))) == CE_OK)
            status = directory_assign_access(storage->directory, &storage->memory, task, output);
        if (output.is_flipped)
            entries[output.i].at = entry->at;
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

/* Whatever fails here is tried again, and reported, when the task's turn has come. */
bool storage_fetch_ahead(struct storage *storage, struct ce_task *task) {
    struct preparation preparation = {.is_ahead = true};
    directory_lock(storage->directory);
    storage->preparation = &preparation;
    if (map_task(storage, task) == CE_OK && !preparation.must_wait)
        directory_fetch_task(storage->directory, &storage->memory, task, WHOLE_TASK);
    storage->preparation = NULL;
    directory_unlock(storage->directory);
    streams_close_batch(&storage->streams, UPLOAD_STREAM);
    return !preparation.must_wait;
}

ce_status storage_commit(struct storage *storage, struct ce_task *task, struct piece piece) {
    directory_lock(storage->directory);
    ce_status status = directory_assign_task(storage->directory, &storage->memory, task, piece);
    directory_unlock(storage->directory);
    return status;
}

static ce_status note_result(void *context, const struct footprint *part, struct mapping *mapping,
                             size_t offset, struct pitches pitches) {
    results_note(&((struct storage *)context)->results, footprint_hull(part),
                 (struct location){mapping->storage, offset});
    return CE_OK;
}

void storage_note_results(struct storage *storage, struct ce_task *task) {
    directory_lock(storage->directory);
    FOR_EACH_OUTPUT (output, task, WHOLE_TASK) {
        struct footprint span = packing_span_of(task, output);
        if (span.bytes > 0 && span.bytes <= MAX_SMALL_RESULT_BYTES && footprint_is_run(&span))
            mappings_each_place(&storage->mappings, &span, note_result, storage);
    }
    directory_unlock(storage->directory);
}

ce_status storage_take_back(struct storage *storage, struct ce_task *task, uint64_t replaced) {
    ce_status status = CE_OK;
    directory_lock(storage->directory);
    for (; replaced && status == CE_OK; replaced &= replaced - 1)
        status = directory_assign_access(
            storage->directory, &storage->directory->host, task,
            task_access(task, OUTPUTS, (uint32_t)__builtin_ctzll(replaced), WHOLE_TASK));
    directory_unlock(storage->directory);
    return status;
}
