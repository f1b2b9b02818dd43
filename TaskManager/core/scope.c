#include "core/scope.h"

#include "core/failure.h"
#include "core/manager.h"
#include "core/observe.h"
#include "core/ownership.h"
#include "core/regions.h"
#include "core/tombstone.h"
#include "os/memory.h"

#include <string.h>

RARE ce_status scope_break_at(struct scope *scope, struct ce_task *task) {
    atomic_store_explicit(&scope->is_broken, true, memory_order_relaxed);
    if (!task)
        return error_no_memory();
    return failure_refuse(task, error_no_memory());
}

void scope_reset(const TaskManager *tm, struct scope *scope) {
    scope->has_forward_edges = false;
    scope->tombstone.slot = NULL;
    scope->window = tm->window;
    scope->sweep_at = tm->window < SWEEP_INTERVAL ? tm->window : SWEEP_INTERVAL;
    if (scope->regions)
        regions_forget(scope->regions, scope->is_traced);
}

void scope_init(const TaskManager *tm, struct scope *scope, void *queue) {
    scope->queue = queue;
    scope->is_traced = tm->trace;
    scope_reset(tm, scope);
}

void scope_destroy(struct scope *scope) {
    regions_destroy(scope->regions);
    free(scope->tasks);
}

RARE static bool grow_list(struct scope *scope) {
    enum { FIRST_CAPACITY = 16 };
    struct ce_task **tasks = array_reserve(scope->tasks, &scope->capacity, scope->count + FIRST_CAPACITY,
                                           sizeof(struct ce_task *));
    if (tasks)
        scope->tasks = tasks;
    return tasks;
}

bool scope_reserve(struct scope *scope) {
    return scope_has_room(scope) || grow_list(scope);
}

bool scope_admit(struct scope *scope, struct ce_task *task) {
    if (UNLIKELY(scope->is_traced))
        observe_spawn(scope, task);
    if (LIKELY(!(atomic_load_explicit(&task->state, memory_order_relaxed) & TASK_LISTED)))
        scope->tasks[scope->count++] = task;
    uint32_t edges = task->job.edges;
    uint32_t sequence = task->job.sequence = scope_sequence(scope) + 1;
    atomic_store_explicit(&scope->sequence, sequence, memory_order_relaxed);
    if (scope->log)
        spawn_log_add(scope->log, sequence, task);
    atomic_store_explicit(&task->generation, task_generation(task) + 1, memory_order_relaxed);
    if (edges == 0)
        return true;
    /* Pairs with each predecessor's decrement: whoever reaches zero sees the task and all its inputs. */
    uint32_t guard = UNSPAWNED_BLOCKERS - edges;
    return atomic_fetch_sub_explicit(&task->blockers, guard, memory_order_acq_rel) == guard;
}

void scope_retire(struct worker *self, struct scope *scope, struct ce_task *task) {
    if (UNLIKELY(self->tm->directory))
        ownership_cover_for_later(scope, task);
    task_retire(self, task);
}

static size_t spawns_until_next_sweep(const struct scope *scope, size_t kept, size_t pending) {
    size_t room = pending + scope->window / 16 < scope->window ? scope->window - pending : scope->window / 16;
    size_t spawns = pending / 2 > SWEEP_INTERVAL ? pending / 2 : SWEEP_INTERVAL;
    return (spawns < room ? spawns : room) + (kept - pending) / 2;
}

/* Tasks tend to end in order, so it stops after `patience` pending ones in a row. */
HOT APART static size_t sweep(struct worker *self, struct scope *scope, size_t patience) {
    struct ce_task **tasks = scope->tasks;
    size_t count = scope->count, kept = 0, pending = 0, i = 0;
    for (size_t in_a_row = 0; i < count && in_a_row < patience; i++) {
        struct ce_task *task = tasks[i];
        bool is_released = task_state(task) & TASK_RELEASED;
        if (LIKELY(is_released && (!task_failure(task) || failure_close_case(self->tm, task)))) {
            if (i + PREFETCH_DISTANCE < count)
                task_prefetch(tasks[i + PREFETCH_DISTANCE]);
            scope_retire(self, scope, task);
            in_a_row = 0;
        } else {
            if (i + PREFETCH_DISTANCE < count)
                __builtin_prefetch(tasks[i + PREFETCH_DISTANCE]);
            tasks[kept++] = task;
            pending += !is_released;
            in_a_row += !is_released;
        }
    }
    if (kept < i)
        memmove(tasks + kept, tasks + i, (count - i) * sizeof(struct ce_task *));
    pending += count - i;
    scope->count = kept + count - i;
    if (UNLIKELY(scope->count - pending >= MAX_UNREPORTED_TASKS))
        tombstone_bury_excess(self, scope, scope->count - pending);
    scope->sweep_at = scope->count + spawns_until_next_sweep(scope, scope->count, pending);
    return pending;
}

size_t scope_sweep(struct worker *self, struct scope *scope) {
    return sweep(self, scope, SIZE_MAX);
}

size_t scope_sweep_oldest(struct worker *self, struct scope *scope) {
    enum { PATIENCE = 16 };
    return sweep(self, scope, PATIENCE);
}
