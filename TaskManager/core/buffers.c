#include "core/buffers.h"

#include "core/homecoming.h"
#include "core/manager.h"
#include "core/wait.h"

#include <inttypes.h>

struct kept {
    struct range range;
    bool is_scratch, is_acquired;
};

void buffers_open(struct buffers *buffers) {
    pthread_mutex_init(&buffers->mutex, NULL);
    buffers->allocations.item_bytes = sizeof(struct range);
    buffers->kept.item_bytes = sizeof(struct kept);
}

/* The item that starts at `address`, or NULL. */
static void *item_at(struct range_map *map, const void *address) {
    struct range *item = range_map_first(map, range_of(address, 1));
    return item && item->start == (uintptr_t)address ? item : NULL;
}

static ce_status bring_home(TaskManager *tm, struct range range, ce_access access) {
    return tm->directory ? directory_bring_home(tm->directory, range, access) : CE_OK;
}

static ce_status discard(TaskManager *tm, struct range range) {
    return tm->directory ? directory_discard(tm->directory, range) : CE_OK;
}

static void set_acquired(struct buffers *buffers, struct kept *kept, bool is_acquired) {
    atomic_fetch_add(&buffers->acquired_count, (size_t)is_acquired - kept->is_acquired);
    kept->is_acquired = is_acquired;
}

static void forget_kept(struct buffers *buffers, struct range range) {
    for (struct kept *kept; (kept = range_map_first(&buffers->kept, range));) {
        set_acquired(buffers, kept, false);
        range_map_erase(&buffers->kept, kept);
    }
}

/* Needs the mutex. The range must not overlap another kept one. */
static bool add_kept(struct buffers *buffers, struct range range, bool is_scratch) {
    struct kept *kept = range_map_piece(&buffers->kept, range);
    if (kept)
        kept->is_scratch = is_scratch;
    return kept;
}

static bool record_allocation(TaskManager *tm, struct range range, bool is_scratch) {
    struct buffers *buffers = &tm->buffers;
    pthread_mutex_lock(&buffers->mutex);
    struct range *allocation = range_map_piece(&buffers->allocations, range);
    bool fits =
        allocation && (!is_scratch || (add_kept(buffers, range, true) && discard(tm, range) == CE_OK));
    if (allocation && !fits) {
        forget_kept(buffers, range);
        range_map_erase(&buffers->allocations, allocation);
    }
    pthread_mutex_unlock(&buffers->mutex);
    return fits;
}

static void give_back(const TaskManager *tm, void *memory) {
    struct device *device = tm->machine.gpus ? tm->machine.devices[0] : NULL;
    if (!device || !device->free_pinned(device, memory))
        free(memory);
}

static void *allocate(TaskManager *tm, size_t bytes, bool is_scratch) {
    if (!tm)
        return error_format("cannot allocate: the manager is NULL"), NULL;
    if (forks_check_manager(tm) != CE_OK)
        return NULL;
    struct device *device =
        tm->machine.gpus && !is_scratch && bytes >= MIN_PINNED_BYTES ? tm->machine.devices[0] : NULL;
    void *pinned = device ? device->allocate_pinned(device, bytes) : NULL;
    void *memory = pinned ? pinned : memory_allocate(bytes);
    if (memory && !pinned && bytes >= HUGE_PAGE_BYTES && tm->machine.place_memory)
        tm->machine.place_memory(tm->machine.state, memory, bytes);
    if (memory && record_allocation(tm, range_of(memory, bytes ? bytes : 1), is_scratch))
        return memory;
    give_back(tm, memory);
    return error_format("out of memory: cannot allocate %zu bytes", bytes), NULL;
}

void *ce_allocate(TaskManager *tm, size_t bytes) {
    return allocate(tm, bytes, false);
}

void *ce_allocate_scratch(TaskManager *tm, size_t bytes) {
    return allocate(tm, bytes, true);
}

ce_status ce_free(TaskManager *tm, void *address) {
    struct worker *self = NULL;
    ce_status status = address ? wait_begin(tm, __func__, &self) : CE_OK;
    if (!self)
        return status;
    struct buffers *buffers = &tm->buffers;
    pthread_mutex_lock(&buffers->mutex);
    const struct range *allocation = item_at(&buffers->allocations, address);
    struct range range = allocation ? *allocation : (struct range){0};
    forget_kept(buffers, range);
    /* As scratch, the wait does not copy it back. */
    bool is_scratch = allocation && add_kept(buffers, range, true);
    pthread_mutex_unlock(&buffers->mutex);
    if (!allocation)
        return error_set(CE_ERR_USAGE, "ce_free: %p is not an allocation of this manager", address);

    status = is_scratch ? wait_for_range(self, range, IGNORE_FAILURE) : error_no_memory();
    if (status == CE_OK && (status = discard(tm, range)) == CE_OK)
        status = bring_home(tm, range, CE_READ_WRITE);
    if (status != CE_OK)
        return status; /* a task may still use it, so it stays until ce_close */
    if (tm->directory)
        directory_forget(tm->directory, range);
    pthread_mutex_lock(&buffers->mutex);
    forget_kept(buffers, range);
    range_map_erase(&buffers->allocations, item_at(&buffers->allocations, address));
    pthread_mutex_unlock(&buffers->mutex);
    give_back(tm, address);
    return CE_OK;
}

static ce_status begin_at_top_level(TaskManager *tm, const char *call, struct worker **self) {
    ce_status status = wait_begin(tm, call, self);
    if (status == CE_OK && (*self)->scope->parent)
        return error_set(CE_ERR_USAGE, "%s is not for use inside a task", call);
    return status;
}

ce_status ce_keep(TaskManager *tm, const void *address, size_t bytes) {
    struct worker *self = NULL;
    ce_status status = begin_at_top_level(tm, __func__, &self);
    struct range range = range_of(address, bytes);
    if (status != CE_OK)
        return status;
    if (!address || range_is_empty(range))
        return error_set(CE_ERR_USAGE, "ce_keep: the range is null or empty, or wraps around");
    pthread_mutex_lock(&tm->buffers.mutex);
    if (range_map_first(&tm->buffers.kept, range))
        status = error_set(CE_ERR_USAGE, "ce_keep: the range overlaps a buffer that is kept or scratch");
    else if (!add_kept(&tm->buffers, range, false))
        status = error_no_memory();
    pthread_mutex_unlock(&tm->buffers.mutex);
    return status;
}

/* Copies out the record of the buffer that the host keeps at `address`. */
static ce_status find_kept(TaskManager *tm, const void *address, const char *call, struct worker **self,
                           struct kept *copy) {
    ce_status status = begin_at_top_level(tm, call, self);
    if (status != CE_OK)
        return status;
    pthread_mutex_lock(&tm->buffers.mutex);
    const struct kept *kept = item_at(&tm->buffers.kept, address);
    *copy = kept ? *kept : (struct kept){.is_scratch = true};
    pthread_mutex_unlock(&tm->buffers.mutex);
    if (copy->is_scratch)
        return error_set(CE_ERR_USAGE, "%s: %p is not the start of a buffer kept with ce_keep", call,
                         address);
    return CE_OK;
}

static void mark_acquired(struct buffers *buffers, const void *address, bool is_acquired) {
    pthread_mutex_lock(&buffers->mutex);
    struct kept *kept = item_at(&buffers->kept, address);
    if (kept)
        set_acquired(buffers, kept, is_acquired);
    pthread_mutex_unlock(&buffers->mutex);
}

ce_status ce_acquire(TaskManager *tm, const void *address, ce_access access) {
    struct worker *self = NULL;
    struct kept kept;
    ce_status status = find_kept(tm, address, __func__, &self, &kept);
    if (status != CE_OK)
        return status;
    if (kept.is_acquired)
        return error_set(CE_ERR_USAGE, "ce_acquire: the buffer is already acquired");
    if (access != CE_READ && access != CE_READ_WRITE)
        return error_set(CE_ERR_USAGE, "ce_acquire: the access must be CE_READ or CE_READ_WRITE");
    status = wait_for_range(self, kept.range, REPORT_FAILURE);
    if (status == CE_OK)
        status = bring_home(tm, kept.range, access);
    if (status == CE_OK)
        mark_acquired(&tm->buffers, address, true);
    return status;
}

ce_status ce_release(TaskManager *tm, const void *address) {
    struct worker *self = NULL;
    struct kept kept;
    ce_status status = find_kept(tm, address, __func__, &self, &kept);
    if (status != CE_OK)
        return status;
    if (!kept.is_acquired)
        return error_set(CE_ERR_USAGE, "ce_release: the buffer is not acquired");
    mark_acquired(&tm->buffers, address, false);
    return CE_OK;
}

ce_status ce_unkeep(TaskManager *tm, const void *address) {
    struct worker *self = NULL;
    struct kept kept;
    ce_status status = find_kept(tm, address, __func__, &self, &kept);
    if (status != CE_OK)
        return status;
    pthread_mutex_lock(&tm->buffers.mutex);
    forget_kept(&tm->buffers, kept.range);
    pthread_mutex_unlock(&tm->buffers.mutex);
    status = wait_for_range(self, kept.range, DESCRIBE_FAILURE);
    if (status == CE_ERR_MEMORY && tm->directory) { /* the wait may have had no record of the range */
        buffers_return_unkept(tm, kept.range);
        directory_await_arrivals(tm->directory);
    }
    return status;
}

RARE ce_status buffers_check_released(struct buffers *buffers, struct ce_task *task) {
    ce_status status = CE_OK;
    pthread_mutex_lock(&buffers->mutex);
    for (int list = 0; list < LISTS; list++) {
        for (uint32_t i = 0; i < task->counts[list]; i++) {
            struct range rest = task_range(task, list, i);
            for (const struct kept *kept; (kept = range_map_first(&buffers->kept, rest));) {
                rest.start = kept->range.end;
                if (kept->is_acquired)
                    status =
                        error_set(CE_ERR_USAGE, "%s %" PRIu32 " is acquired by the host: ce_release it first",
                                  list_name(list), i);
            }
        }
    }
    pthread_mutex_unlock(&buffers->mutex);
    return status;
}

bool buffers_is_kept(struct buffers *buffers, struct range range) {
    pthread_mutex_lock(&buffers->mutex);
    bool is_kept = range_map_first(&buffers->kept, range);
    pthread_mutex_unlock(&buffers->mutex);
    return is_kept;
}

ce_status buffers_return_unkept(TaskManager *tm, struct range range) {
    ce_status status = CE_OK;
    while (!range_is_empty(range) && !directory_is_all_home(tm->directory)) {
        pthread_mutex_lock(&tm->buffers.mutex);
        const struct kept *kept = range_map_first(&tm->buffers.kept, range);
        struct range spared = kept ? kept->range : (struct range){range.end, range.end};
        pthread_mutex_unlock(&tm->buffers.mutex);
        ce_status sent = homecoming_start(tm->directory, (struct range){range.start, spared.start});
        status = sent != CE_OK ? sent : status;
        range.start = spared.end;
    }
    return status;
}

static bool free_allocation(void *item, void *context) {
    give_back(context, (void *)((struct range *)item)->start);
    return false;
}

ce_status buffers_close(TaskManager *tm) {
    struct buffers *buffers = &tm->buffers;
    ce_status status = CE_OK;
    struct range rest = ALL_BYTES;
    for (const struct kept *kept; (kept = range_map_first(&buffers->kept, rest));) {
        rest.start = kept->range.end;
        ce_status brought = range_map_first(&buffers->allocations, kept->range)
                                ? CE_OK
                                : bring_home(tm, kept->range, CE_READ);
        status = brought != CE_OK ? brought : status;
    }
    range_map_filter(&buffers->allocations, free_allocation, tm);
    range_map_close(&buffers->allocations);
    range_map_close(&buffers->kept);
    pthread_mutex_destroy(&buffers->mutex);
    return status;
}
