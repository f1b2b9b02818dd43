#include "core/graph/scope.h"

#include "os/memory.h"

RARE ce_status scope_break_at(struct scope *scope, struct ce_task *task) {
    atomic_store_explicit(&scope->is_broken, true, memory_order_relaxed);
    return task ? failure_refuse(task, error_no_memory()) : error_no_memory();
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

bool scope_list(struct scope *scope, struct ce_task *task) {
    if (task_state(task) & TASK_LISTED)
        return true;
    if (!scope_reserve(scope))
        return false;
    atomic_fetch_or_explicit(&task->state, TASK_LISTED, memory_order_relaxed);
    scope->tasks[scope->count++] = task;
    return true;
}

bool scope_admit(struct spawner *spawner, struct scope *scope, struct ce_task *task) {
    ASSERT(!task_is_spawned(task) && task_scope(task) == scope);
    if (UNLIKELY(scope->is_traced))
        observe_spawn(spawner->lane, task, scope->parent, spawner->own_seat);
    if (LIKELY(!(atomic_load_explicit(&task->state, memory_order_relaxed) & TASK_LISTED)))
        scope->tasks[scope->count++] = task;
    ASSERT(scope->count <= scope->capacity);
    uint32_t edges = task->job.edges;
    uint32_t sequence = task->job.sequence = scope_sequence(scope) + 1;
    atomic_store_explicit(&scope->sequence, sequence, memory_order_relaxed);
    if (scope->log)
        spawn_log_add(scope->log, sequence, task);
    task_mark_spawned(task);
    if (edges == 0)
        return true;
    /* Pairs with each predecessor's decrement: whoever reaches zero sees the task and all its inputs. */
    uint32_t guard = UNSPAWNED_BLOCKERS - edges;
    return atomic_fetch_sub_explicit(&task->blockers, guard, memory_order_acq_rel) == guard;
}

struct ce_task *scope_create_join(struct spawner *spawner) {
    return scope_reserve(spawner->scope) ? task_create(&spawner->stock, spawner->scope, NULL) : NULL;
}

void scope_admit_join(struct spawner *spawner, struct ce_task *join) {
    join->job.kind = JOB_JOIN;
    if (scope_admit(spawner, spawner->scope, join))
        atomic_store_explicit(&join->state, TASK_ENDED | TASK_RELEASED, memory_order_release);
}
