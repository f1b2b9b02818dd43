#include "core/directory.h"

#include "core/cluster.h"
#include "core/directory_state.h"
#include "core/failure.h"
#include "os/clock.h"

#include <stdlib.h>
#include <string.h>

/* Many workers have many ranges in use at once, and each is looked up several times a task. */
enum { CLUSTER_HASH_BITS = 16 };

struct directory *directory_open(const struct machine *machine, struct costs *costs) {
    struct directory *directory = calloc(1, sizeof *directory);
    if (!directory)
        return NULL;
    pthread_mutex_init(&directory->mutex, NULL);
    pthread_mutex_init(&directory->downloading, NULL);
    directory->costs = costs;
    directory->cluster = machine->cluster;
    directory->holder_words = (size_t)(machine->cluster ? machine->cluster->size : machine->gpus) / 64 + 1;
    directory->segments.item_bytes = sizeof(struct segment) + directory->holder_words * sizeof(uint64_t);
    directory->segments.tree_hash_bits = machine->cluster ? CLUSTER_HASH_BITS : 0;
    directory->memory_count = machine->gpus;
    for (int i = 0; i < machine->gpus; i++)
        directory->memories[i] = (struct memory){
            .device = machine->devices[i], .number = i + 1, .mappings.item_bytes = sizeof(struct mapping)};
    return directory;
}

void directory_close(struct directory *directory) {
    if (!directory)
        return;
    for (int i = 0; i < directory->memory_count; i++)
        storage_close(&directory->memories[i]);
    range_map_close(&directory->segments);
    pthread_mutex_destroy(&directory->mutex);
    pthread_mutex_destroy(&directory->downloading);
    free(directory);
}

void directory_unlock(struct directory *directory) {
    atomic_store_explicit(&directory->has_segments, directory->segments.count > 0, memory_order_release);
    pthread_mutex_unlock(&directory->mutex);
}

bool directory_is_all_home(const struct directory *directory) {
    return !atomic_load_explicit(&directory->has_segments, memory_order_acquire);
}

struct segment *directory_next(struct directory *directory, struct range *rest, struct range *clipped) {
    struct segment *segment = range_is_empty(*rest) ? NULL : range_map_recall(&directory->segments, *rest);
    if (!segment)
        segment = range_map_first(&directory->segments, *rest);
    if (segment) {
        *clipped = range_intersection(*rest, segment->range);
        rest->start = segment->range.end;
    }
    return segment;
}

static bool has_holders(const struct directory *directory, const struct segment *segment) {
    uint64_t holders = 0;
    for (size_t i = 0; i < directory->holder_words; i++)
        holders |= segment->holders[i];
    return holders;
}

ce_status directory_validate_host(struct directory *directory, struct range rest, int dropped) {
    for (struct range range; directory_next(directory, &rest, &range);) {
        struct segment *segment = directory_piece(directory, range);
        if (!segment)
            return error_no_memory();
        segment->host_is_stale = false;
        if (dropped > HOST_MEMORY)
            segment->holders[dropped / 64] &= ~(UINT64_C(1) << dropped % 64);
        if (segment->source == dropped)
            segment->source = HOST_MEMORY;
        if (dropped == ALL_MEMORIES || !has_holders(directory, segment))
            range_map_erase(&directory->segments, segment);
    }
    return CE_OK;
}

/* Needs `downloading`. The mutex may go only if no task can start to write those bytes. */
static ce_status download_from(struct directory *directory, int device, struct range range,
                               bool drops_mutex) {
    struct memory *from = &directory->memories[device];
    struct location location = storage_locate(from, range);
    if (drops_mutex)
        pthread_mutex_unlock(&directory->mutex);
    int64_t start = clock_ns();
    ce_status status =
        from->device->download(from->device, (void *)range.start, location, range_bytes(range));
    costs_record_transfer(directory->costs, device, DOWNLOAD, range_bytes(range), clock_ns() - start);
    if (drops_mutex)
        pthread_mutex_lock(&directory->mutex);
    if (status != CE_OK)
        return status;
    directory->transfers.downloads++;
    directory->transfers.download_bytes += range_bytes(range);
    return directory_validate_host(directory, range, NO_MEMORY);
}

ce_status directory_download(struct directory *directory, struct range range, int spared) {
    ce_status status = CE_OK;
    bool is_downloading = false;
    struct range rest = range;
    for (const struct segment *segment;
         status == CE_OK && (segment = directory_next(directory, &rest, &range));) {
        if (!segment_is_missing_from(segment, HOST_MEMORY) || segment_is_in(segment, spared))
            continue;
        if (is_downloading) {
            status = download_from(directory, segment->source - 1, range, true);
            continue;
        }
        pthread_mutex_unlock(&directory->mutex);
        pthread_mutex_lock(&directory->downloading);
        pthread_mutex_lock(&directory->mutex);
        is_downloading = true;
        rest.start = range.start; /* another thread may have fetched it meanwhile */
    }
    if (is_downloading)
        pthread_mutex_unlock(&directory->downloading);
    return status;
}

ce_status directory_evict(struct directory *directory, struct memory *memory) {
    struct range rest = ALL_BYTES, range;
    ce_status status = CE_OK;
    for (const struct segment *segment;
         status == CE_OK && (segment = directory_next(directory, &rest, &range));) {
        if (!segment_is_in(segment, memory->number))
            continue;
        if (segment->host_is_stale)
            status = download_from(directory, memory->number - 1, range, false);
        if (status == CE_OK)
            status = directory_validate_host(directory, range, memory->number);
    }
    return status;
}

ce_status directory_assign(struct directory *directory, struct range range, int memory) {
    for (struct segment *previous = NULL; !range_is_empty(range);) {
        struct segment *segment = directory_piece(directory, range);
        if (!segment)
            return error_no_memory();
        memset(segment->holders, 0, directory->holder_words * sizeof *segment->holders);
        if (memory != NO_MEMORY)
            segment_add_holder(segment, memory);
        segment->source = memory;
        segment->host_is_stale = true;
        if (previous)
            range_map_absorb(&directory->segments, previous, segment);
        range.start = segment->range.end;
        previous = segment;
    }
    return CE_OK;
}

static ce_status fetch_to_host(struct directory *directory, struct range range, int dropped,
                               bool needs_bytes) {
    if (directory_is_all_home(directory))
        return CE_OK;
    if (directory->cluster)
        return transfer_home(directory, range, dropped, needs_bytes);
    pthread_mutex_lock(&directory->mutex);
    ce_status status = needs_bytes ? directory_download(directory, range, HOST_MEMORY) : CE_OK;
    if (status == CE_OK)
        status = directory_validate_host(directory, range, dropped);
    directory_unlock(directory);
    return status;
}

ce_status directory_send_home(struct directory *directory, struct range range, ce_access access) {
    return fetch_to_host(directory, range, access == CE_READ ? NO_MEMORY : ALL_MEMORIES, true);
}

ce_status directory_bring_home(struct directory *directory, struct range range, ce_access access) {
    ce_status status = directory_send_home(directory, range, access);
    directory_await_arrivals(directory);
    return status;
}

ce_status directory_discard(struct directory *directory, struct range range) {
    pthread_mutex_lock(&directory->mutex);
    ce_status status = directory_assign(directory, range, NO_MEMORY);
    directory_unlock(directory);
    return status;
}

ce_status directory_prepare_host(struct directory *directory, struct ce_task *task, int list,
                                 struct piece piece) {
    if (task->counts[list] == 0 || directory_is_all_home(directory))
        return CE_OK;
    bool has_run = task->job.kind == JOB_POST;
    ce_status status = CE_OK;
    for (uint32_t i = 0; i < task->counts[list] && status == CE_OK; i++)
        status = fetch_to_host(directory, piece_range(task, list, i, piece),
                               list == INPUTS ? NO_MEMORY : ALL_MEMORIES,
                               list == INPUTS || has_run || !task_mode(task, i).replaces_all);
    directory_await_arrivals(directory);
    return status;
}

void directory_take_back(struct directory *directory, struct ce_task *task, uint64_t replaced) {
    for (; replaced; replaced &= replaced - 1) {
        struct range range = task_range(task, OUTPUTS, (uint32_t)__builtin_ctzll(replaced));
        ce_status status = fetch_to_host(directory, range, ALL_MEMORIES, false);
        if (status != CE_OK)
            failure_raise_because(task, status, "");
    }
}

size_t directory_count_missing(struct directory *directory, struct range range, int memory) {
    size_t unlisted = range_bytes(range), missing = 0;
    struct range rest = range;
    for (const struct segment *segment; (segment = directory_next(directory, &rest, &range));) {
        unlisted -= range_bytes(range);
        missing += segment_is_missing_from(segment, memory) ? range_bytes(range) : 0;
    }
    return memory == HOST_MEMORY ? missing : missing + unlisted;
}

size_t directory_missing_bytes(struct directory *directory, struct range range, int memory) {
    pthread_mutex_lock(&directory->mutex);
    size_t missing = directory_count_missing(directory, range, memory);
    pthread_mutex_unlock(&directory->mutex);
    return missing;
}

void directory_read_stats(struct directory *directory, ce_stats *stats) {
    pthread_mutex_lock(&directory->mutex);
    *stats = directory->transfers;
    pthread_mutex_unlock(&directory->mutex);
}
