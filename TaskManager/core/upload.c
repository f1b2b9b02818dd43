/* Readies a task's bytes in a device's memory. */
#include "core/directory_state.h"
#include "os/clock.h"

struct upload {
    struct directory *directory;
    struct memory *memory;
    struct ce_task *task;
    struct preparation *preparation;
};

static struct range range_for(const struct upload *upload, int list, uint32_t i) {
    return piece_range(upload->task, list, i, upload->preparation->piece);
}

static bool is_copied_by_flip(struct ce_task *task, uint32_t i) {
    struct range output = task_range(task, OUTPUTS, i);
    return i < task_flip_count(task) && task_range(task, INPUTS, i).start != output.start &&
           !range_is_empty(output);
}

static ce_status send(const struct upload *upload, struct segment *segment) {
    struct preparation *preparation = upload->preparation;
    struct memory *to = upload->memory;
    size_t bytes = range_bytes(segment->range);
    if (preparation->uploaded == 0) {
        if (preparation->before_upload)
            preparation->before_upload(preparation->context);
        preparation->first_upload_ns = clock_ns();
    }
    ce_status status = to->device->upload(to->device, storage_locate(to, segment->range),
                                          (const void *)segment->range.start, bytes);
    if (status != CE_OK)
        return status;
    segment_add_holder(segment, to->number);
    preparation->uploaded += bytes;
    upload->directory->transfers.uploads++;
    upload->directory->transfers.upload_bytes += bytes;
    return CE_OK;
}

/* Bytes that the host lacks too have no valid copy anywhere. */
static ce_status fetch(const struct upload *upload, struct range range) {
    ce_status status = CE_OK;
    while (status == CE_OK && !range_is_empty(range)) {
        struct segment *segment = range_map_piece(&upload->directory->segments, range);
        if (!segment)
            return error_no_memory();
        if (!segment_is_in(segment, upload->memory->number) && !segment->host_is_stale)
            status = send(upload, segment);
        range.start = segment->range.end;
    }
    return status;
}

/* Whether the output's present bytes are on the device, or nowhere. */
static bool is_at_hand(const struct upload *upload, struct range range) {
    return directory_count_missing(upload->directory, range, upload->memory->number) == 0;
}

/* Whether an early task's outputs could be as they were, if it never ran. */
static bool can_take_back(const struct upload *upload) {
    struct ce_task *task = upload->task;
    for (uint32_t i = 0; i < task->counts[OUTPUTS]; i++) {
        struct range range = task_range(task, OUTPUTS, i);
        if (is_copied_by_flip(task, i))
            return false;
        if (needs_old_bytes(task, OUTPUTS, i) || i < task_flip_count(task) || is_at_hand(upload, range))
            continue;
        if (i >= 64 || range_map_first(&upload->directory->segments, range))
            return false;
        upload->preparation->replaced |= UINT64_C(1) << i;
    }
    return true;
}

static ce_status move_bytes(const struct upload *upload) {
    struct ce_task *task = upload->task;
    struct memory *memory = upload->memory;
    ce_status status = CE_OK;
    for (int list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < task->counts[list] && status == CE_OK; i++)
            if (needs_old_bytes(task, list, i))
                status = fetch(upload, range_for(upload, list, i));
    for (uint32_t i = 0; i < task->counts[OUTPUTS] && status == CE_OK; i++) {
        struct range range = range_for(upload, OUTPUTS, i);
        if (!is_copied_by_flip(task, i))
            continue;
        status =
            memory->device->copy(memory->device, storage_locate(memory, range),
                                 storage_locate(memory, task_range(task, INPUTS, i)), range_bytes(range));
        if (status == CE_OK)
            status = directory_assign(upload->directory, range, memory->number);
    }
    return status;
}

/* A piece's location is where the whole entry would start, which may be outside the storage. */
static void locate_entries(const struct upload *upload, struct device_entry *entry) {
    struct ce_task *task = upload->task;
    for (int list = 0; list < LISTS; list++) {
        for (uint32_t i = 0; i < task->counts[list]; i++, entry++) {
            int source = i < task_flip_count(task) ? OUTPUTS : list;
            entry->at = storage_locate(upload->memory, range_for(upload, source, i));
            entry->at.offset -= range_for(upload, source, i).start - task_range(task, source, i).start;
        }
    }
}

/* Bytes come from another device by way of the host. */
static ce_status fetch_from_other_devices(const struct upload *upload) {
    ce_status status = CE_OK;
    for (int list = 0; list < LISTS && upload->directory->memory_count > 1; list++)
        for (uint32_t i = 0; i < upload->task->counts[list] && status == CE_OK; i++)
            if (needs_old_bytes(upload->task, list, i))
                status =
                    directory_download(upload->directory, range_for(upload, list, i), upload->memory->number);
    return status;
}

ce_status directory_prepare_device(struct directory *directory, int device, struct ce_task *task,
                                   struct preparation *preparation, struct device_entry *entries) {
    struct upload upload = {directory, &directory->memories[device], task, preparation};
    pthread_mutex_lock(&directory->mutex);
    preparation->must_wait = preparation->is_early && !can_take_back(&upload);
    ce_status status = preparation->must_wait ? CE_OK : fetch_from_other_devices(&upload);
    if (preparation->is_alone) {
        pthread_mutex_unlock(&directory->mutex);
        pthread_mutex_lock(&directory->downloading);
        pthread_mutex_lock(&directory->mutex);
    }
    if (status == CE_OK && !preparation->must_wait)
        status = storage_map_task(directory, upload.memory, task, preparation);
    if (preparation->is_alone)
        pthread_mutex_unlock(&directory->downloading);
    if (status == CE_OK && !preparation->must_wait && (status = move_bytes(&upload)) == CE_OK)
        locate_entries(&upload, entries);
    directory_unlock(directory);
    return status;
}

ce_status directory_commit_device(struct directory *directory, int device, struct ce_task *task,
                                  struct piece piece) {
    ce_status status = CE_OK;
    pthread_mutex_lock(&directory->mutex);
    for (uint32_t i = 0; i < task->counts[OUTPUTS] && status == CE_OK; i++)
        status = directory_assign(directory, piece_range(task, OUTPUTS, i, piece),
                                  directory->memories[device].number);
    directory_unlock(directory);
    return status;
}
