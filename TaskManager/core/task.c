#include "core/task.h"

#include "core/failure.h"
#include "core/manager.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

/* Longer arrays are freed with their task, or one huge list would stay for good. */
enum { MAX_KEPT_ELEMENTS = 64 };

const ce_geometry_ single_index = {{1, 1, 1}, {1, 1, 1}};

struct ce_task *task_create(struct worker *self, const ce_definition *definition) {
    struct ce_task *task = pool_take(&self->tm->tasks, &self->tasks);
    if (UNLIKELY(!task))
        return NULL;
    task->job = (struct job){.creator = self};
    /* Pairs with handle_has_ended, which must not take this task's state for the previous one's. */
    atomic_store_explicit(&task->state, 0, memory_order_release);
    atomic_store_explicit(&task->blockers, UNSPAWNED_BLOCKERS, memory_order_relaxed);
    /* Pairs with scope_is_within, which may come here through a task that has ended. */
    atomic_store_explicit(&task->scope, self->scope, memory_order_release);
    task->definition = definition;
    task->counts[INPUTS] = task->counts[OUTPUTS] = 0;
    memset(task->params, 0, sizeof task->params);
    return task;
}

void details_destroy(void *block, void *context) {
    struct details *details = block;
    for (int list = 0; list < LISTS; list++)
        free(details->lists[list].buffers);
    free(details->params);
    free(details->reals);
    free(details->parts);
    free(details->predecessors);
}

APART static void retire_attachments(struct worker *self, struct ce_task *task) {
    TaskManager *tm = self->tm;
    sanitizer_meet(tm);
    if (task_failure(task))
        failure_detach(tm, task);
    while (task->more_successors) {
        struct successor_block *block = task->more_successors;
        task->more_successors = block->next;
        pool_give(&tm->successor_blocks, &self->successor_blocks, block);
    }
    struct details *details = task->details;
    if (!details)
        return;
    if (details->lists[INPUTS].capacity > MAX_KEPT_ELEMENTS ||
        details->lists[OUTPUTS].capacity > MAX_KEPT_ELEMENTS || details->param_capacity > MAX_KEPT_ELEMENTS ||
        details->predecessor_capacity > MAX_KEPT_ELEMENTS) {
        details_destroy(details, NULL);
        memset(details, 0, sizeof *details);
    }
    task->details = NULL;
    pool_give(&tm->details, &self->details, details);
}

void task_retire_bare(struct worker *self, struct ce_task *task) {
    /* Pairs with handle_has_ended, so that a stale handle also means that the outputs are visible. */
    atomic_store_explicit(&task->generation, (task_generation(task) | 1) + 1, memory_order_release);
    pool_give(&self->tm->tasks, &self->tasks, task);
}

void task_retire(struct worker *self, struct ce_task *task) {
    if (UNLIKELY((uintptr_t)task->details | (uintptr_t)task->more_successors | (uintptr_t)task_failure(task)))
        retire_attachments(self, task);
    /* A store takes the line back from the worker now, among other misses, rather than in the next spawn. */
    if (task->counts[INPUTS] | task->counts[OUTPUTS])
        task->buffers[0].size = 0;
    task_retire_bare(self, task);
}

struct details *task_details(struct worker *self, struct ce_task *task) {
    if (task->details)
        return task->details;
    struct details *details = pool_take(&self->tm->details, &self->details);
    if (details) {
        /* Piece by piece, since a compiler clears a large struct with an instruction that is slow to start.
         */
        enum { REST = sizeof single_index };
        _Static_assert(offsetof(struct task_options, geometry) == 0, "the rest follows it");
        details->options.geometry = single_index;
        memset((char *)&details->options + REST, 0, sizeof details->options - REST);
        task->job.kind = JOB_DETAILED;
        if (self->tm->directory)
            details->devices = (struct device_options){0};
        details->lists[INPUTS].annotated = details->lists[OUTPUTS].annotated = 0;
    }
    return task->details = details;
}

bool task_sign(struct worker *self, struct ce_task *task) {
    if (LIKELY(!worker_party(self)))
        return true;
    uint8_t kind = task->job.kind; /* a plain task still runs as one */
    if (!task_details(self, task))
        return false;
    task->job.kind = kind;
    task->details->options.party = worker_party(self);
    return true;
}

/* The three arrays share one allocation. */
static bool reserve_entries(struct list_details *list, size_t count) {
    if (count <= list->capacity)
        return true;
    struct list_details larger = *list;
    larger.capacity = round_up(count > 2 * list->capacity ? count : 2 * list->capacity, 4);
    larger.buffers =
        calloc(larger.capacity, sizeof *list->buffers + sizeof *list->slices + sizeof *list->modes);
    if (!larger.buffers)
        return false;
    larger.slices = (void *)(larger.buffers + larger.capacity);
    larger.modes = (void *)(larger.slices + larger.capacity);
    if (list->capacity) {
        memcpy(larger.buffers, list->buffers, list->capacity * sizeof *list->buffers);
        memcpy(larger.slices, list->slices, list->capacity * sizeof *list->slices);
        memcpy(larger.modes, list->modes, list->capacity * sizeof *list->modes);
    }
    free(list->buffers);
    *list = larger;
    return true;
}

bool task_extend_list(struct worker *self, struct ce_task *task, int list, uint32_t count) {
    uint32_t old_count = task->counts[list];
    if (count <= old_count)
        return true;
    if (count > inline_capacity(list)) {
        struct details *details = task_details(self, task);
        if (!details || !reserve_entries(&details->lists[list], count))
            return false;
        if (old_count <= inline_capacity(list))
            memcpy(details->lists[list].buffers, task_buffers(task, list), old_count * sizeof(ce_buffer_));
    }
    task->counts[list] = count;
    for (uint32_t i = old_count; i < count; i++)
        task_buffers(task, list)[i] = (ce_buffer_){NULL, UNSET_ENTRY};
    return true;
}

struct param param_of_real(double real) {
    if (real >= -0x1p63 && real < 0x1p63)
        return (struct param){(int64_t)real, real};
    return (struct param){real > 0 ? INT64_MAX : real < 0 ? INT64_MIN : 0, real};
}

bool task_extend_params(struct worker *self, struct ce_task *task, uint32_t count) {
    struct details *details = task_details(self, task);
    if (!details)
        return false;
    count = count > CE_STORED_PARAMS_ ? count : CE_STORED_PARAMS_;
    int64_t *params = array_reserve(details->params, &details->param_capacity, count, sizeof *params);
    details->params = params ? params : details->params;
    double *reals = array_reserve(details->reals, &details->real_capacity, count, sizeof *reals);
    details->reals = reals ? reals : details->reals;
    if (!params || !reals)
        return false;
    for (uint32_t *i = &details->options.param_count; *i < count; ++*i) {
        struct param param = *i < CE_STORED_PARAMS_ ? task_stored_param(task, *i) : param_of_integer(0);
        params[*i] = param.integer;
        reals[*i] = param.real;
    }
    return true;
}

bool task_annotate(struct worker *self, struct ce_task *task, int list) {
    struct details *details = task_details(self, task);
    if (!details || !reserve_entries(&details->lists[list], task->counts[list]))
        return false;
    struct list_details *entries = &details->lists[list];
    for (; entries->annotated < task->counts[list]; entries->annotated++) {
        entries->slices[entries->annotated] = (ce_slice){0};
        entries->modes[entries->annotated] = (struct entry_mode){0};
    }
    details->options.is_annotated = true;
    return true;
}

/* Returns the address of the list's largest entry, or 0. */
static uint64_t add_up_entries(struct ce_task *task, int list, uint64_t *bytes) {
    ce_buffer_ largest = {0};
    for (uint32_t i = 0; i < task->counts[list]; i++) {
        ce_buffer_ buffer = task_buffers(task, list)[i];
        *bytes += range_bytes(buffer_range(buffer));
        largest = buffer.size > largest.size ? buffer : largest;
    }
    return (uintptr_t)largest.base;
}

ce_job task_summary(struct ce_task *task) {
    ce_job job = {.name = task_name(task), .indices = 1, .stolen_from = CE_NO_WORKER};
    job.input = add_up_entries(task, INPUTS, &job.bytes);
    job.output = add_up_entries(task, OUTPUTS, &job.bytes);
    if (task->details) {
        job.priority = task->details->options.priority;
        job.indices = geometry_groups(&task->details->options.geometry);
    }
    return job;
}
