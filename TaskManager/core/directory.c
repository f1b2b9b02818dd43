#include "core/directory.h"

#include "core/directory_state.h"

#include <stdlib.h>

struct directory *directory_open(const struct machine *machine) {
    struct directory *directory = calloc(1, sizeof *directory);
    if (!directory)
        return NULL;
    pthread_mutex_init(&directory->mutex, NULL);
    directory->segments.item_bytes = sizeof(struct segment);
    directory->memory_count = machine->gpus;
    for (int i = 0; i < machine->gpus; i++)
        directory->memories[i] = (struct memory){.device = machine->devices[i],
                                                 .bit = UINT32_C(1) << i,
                                                 .mappings.item_bytes = sizeof(struct mapping)};
    return directory;
}

void directory_close(struct directory *directory) {
    if (!directory)
        return;
    for (int i = 0; i < directory->memory_count; i++)
        storage_close(&directory->memories[i]);
    range_map_close(&directory->segments);
    pthread_mutex_destroy(&directory->mutex);
    free(directory);
}

static ce_status make_valid_on_host(struct directory *directory, struct segment *segment) {
    if (segment->host_is_stale && segment->devices) {
        struct memory *from = &directory->memories[__builtin_ctz(segment->devices)];
        size_t bytes = range_bytes(segment->range);
        ce_status status = from->device->download(from->device, (void *)segment->range.start,
                                                  storage_locate(from, segment->range), bytes);
        if (status != CE_OK)
            return status;
        directory->transfers.downloads++;
        directory->transfers.download_bytes += bytes;
    }
    segment->host_is_stale = false;
    return CE_OK;
}

/* Brings `range` to the host, and forgets its copies in the devices of `dropped`. */
static ce_status fetch_to_host(struct directory *directory, struct range range, uint32_t dropped,
                               bool needs_bytes) {
    for (struct segment *segment; (segment = range_map_first(&directory->segments, range));) {
        segment = range_map_piece(&directory->segments, range_intersection(range, segment->range));
        if (!segment)
            return error_no_memory();
        ce_status status = needs_bytes ? make_valid_on_host(directory, segment) : CE_OK;
        if (status != CE_OK)
            return status;
        range.start = segment->range.end;
        segment->devices &= ~dropped;
        if (!segment->devices)
            range_map_erase(&directory->segments, segment);
    }
    return CE_OK;
}

ce_status directory_evict(struct directory *directory, struct memory *memory) {
    struct range rest = ALL_BYTES;
    ce_status status = CE_OK;
    for (struct segment *segment;
         status == CE_OK && (segment = range_map_first(&directory->segments, rest));) {
        rest.start = segment->range.end;
        if (segment->devices & memory->bit)
            status = fetch_to_host(directory, segment->range, memory->bit, true);
    }
    return status;
}

static ce_status make_valid_on_device(struct directory *directory, struct memory *to,
                                      struct segment *segment) {
    bool has_no_copy = segment->host_is_stale && !segment->devices;
    if (segment->devices & to->bit || has_no_copy)
        return CE_OK;
    size_t bytes = range_bytes(segment->range);
    ce_status status = make_valid_on_host(directory, segment);
    if (status == CE_OK)
        status = to->device->upload(to->device, storage_locate(to, segment->range),
                                    (const void *)segment->range.start, bytes);
    if (status != CE_OK)
        return status;
    segment->devices |= to->bit;
    directory->transfers.uploads++;
    directory->transfers.upload_bytes += bytes;
    return CE_OK;
}

static ce_status fetch_to_device(struct directory *directory, struct memory *to, struct range range) {
    ce_status status = CE_OK;
    while (status == CE_OK && !range_is_empty(range)) {
        struct segment *segment = range_map_piece(&directory->segments, range);
        if (!segment)
            return error_no_memory();
        status = make_valid_on_device(directory, to, segment);
        range.start = segment->range.end;
    }
    return status;
}

/* Makes the copies in `devices` the only valid ones. */
static ce_status assign(struct directory *directory, struct range range, uint32_t devices) {
    for (struct segment *previous = NULL; !range_is_empty(range);) {
        struct segment *segment = range_map_piece(&directory->segments, range);
        if (!segment)
            return error_no_memory();
        segment->devices = devices;
        segment->host_is_stale = true;
        if (previous)
            range_map_absorb(&directory->segments, previous, segment);
        range.start = segment->range.end;
        previous = segment;
    }
    return CE_OK;
}

ce_status directory_bring_home(struct directory *directory, struct range range, ce_access access) {
    pthread_mutex_lock(&directory->mutex);
    ce_status status = fetch_to_host(directory, range, access == CE_READ ? 0 : UINT32_MAX, true);
    pthread_mutex_unlock(&directory->mutex);
    return status;
}

ce_status directory_discard(struct directory *directory, struct range range) {
    pthread_mutex_lock(&directory->mutex);
    ce_status status = assign(directory, range, 0);
    pthread_mutex_unlock(&directory->mutex);
    return status;
}

ce_status directory_prepare_host(struct directory *directory, struct ce_task *task, int list) {
    bool has_run = task->job.kind == JOB_POST;
    ce_status status = CE_OK;
    pthread_mutex_lock(&directory->mutex);
    for (uint32_t i = 0; i < task->counts[list] && status == CE_OK; i++)
        status = fetch_to_host(directory, task_range(task, list, i), list == INPUTS ? 0 : UINT32_MAX,
                               list == INPUTS || has_run || !task_mode(task, i).replaces_all);
    pthread_mutex_unlock(&directory->mutex);
    return status;
}

static ce_status prepare_output(struct directory *directory, struct memory *memory, struct ce_task *task,
                                uint32_t i) {
    struct range range = task_range(task, OUTPUTS, i);
    ce_status status = CE_OK;
    if (i >= task_flip_count(task)) {
        if (!task_mode(task, i).replaces_all)
            status = fetch_to_device(directory, memory, range);
    } else if (task_range(task, INPUTS, i).start != range.start && !range_is_empty(range)) {
        status =
            memory->device->copy(memory->device, storage_locate(memory, range),
                                 storage_locate(memory, task_range(task, INPUTS, i)), range_bytes(range));
    }
    return status;
}

static ce_status prepare_device(struct directory *directory, struct memory *memory, struct ce_task *task) {
    ce_status status = storage_map_task(directory, memory, task);
    for (uint32_t i = 0; i < task->counts[INPUTS] && status == CE_OK; i++)
        status = fetch_to_device(directory, memory, task_range(task, INPUTS, i));
    for (uint32_t i = 0; i < task->counts[OUTPUTS] && status == CE_OK; i++)
        status = prepare_output(directory, memory, task, i);
    for (uint32_t i = 0; i < task->counts[OUTPUTS] && status == CE_OK; i++)
        status = assign(directory, task_range(task, OUTPUTS, i), memory->bit);
    return status;
}

ce_status directory_prepare_device(struct directory *directory, int device, struct ce_task *task,
                                   struct device_entry *entries) {
    struct memory *memory = &directory->memories[device];
    pthread_mutex_lock(&directory->mutex);
    ce_status status = prepare_device(directory, memory, task);
    for (int list = 0; list < LISTS && status == CE_OK; list++)
        for (uint32_t i = 0; i < task->counts[list]; i++, entries++)
            entries->at =
                storage_locate(memory, task_range(task, i < task_flip_count(task) ? OUTPUTS : list, i));
    pthread_mutex_unlock(&directory->mutex);
    return status;
}

void directory_read_stats(struct directory *directory, ce_stats *stats) {
    pthread_mutex_lock(&directory->mutex);
    *stats = directory->transfers;
    pthread_mutex_unlock(&directory->mutex);
}
