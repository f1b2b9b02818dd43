/* Explicit dependencies. */
#include "core/graph/edges.h"
#include "core/api/describe.h"
#include "core/graph/sweep.h"

/* A task of another scope has another owner, so it may only be looked at. */
RARE static ce_status wait_for_stranger(struct ce_task *task, HTask other) {
    bool has_succeeded = handle_has_ended(other) && (!task_failure(other.slot) || !handle_is_live(other));
    if (has_succeeded && manager_of(other.slot) == manager_of(task))
        return CE_OK;
    return refuse(task, "ce_wait_for needs a sibling: a task of the same manager and the same parent");
}

/* Lists an unspawned predecessor, so that a search for deadlocks finds it. */
RARE static bool list_unspawned(struct scope *scope, struct ce_task *task) {
    scope->has_forward_edges = true;
    return scope_list(scope, task);
}

APART static ce_status trace_edge(const struct worker *self, struct ce_task *task, HTask other) {
    if (manager_of(other.slot) == self->crew->manager)
        observe_edge(self->spawner.lane, other, task);
    return CE_OK;
}

RARE static ce_status wait_if_buried(struct worker *self, struct ce_task *task, HTask other) {
    struct ce_task *stone = scope_tombstone(self->spawner.scope);
    if (stone && other.slot && failure_has_befallen(other))
        graph_add_edge(&self->spawner, stone, task);
    return CE_OK;
}

static ce_status add_explicit_edge(struct worker *self, struct ce_task *task, HTask other) {
    if (UNLIKELY(self->spawner.lane) && other.slot)
        trace_edge(self, task, other);
    if (!handle_is_live(other))
        return UNLIKELY(self->spawner.scope->tombstone.slot) ? wait_if_buried(self, task, other) : CE_OK;
    if (UNLIKELY(task_scope(other.slot) != self->spawner.scope))
        return wait_for_stranger(task, other);
    if (UNLIKELY(other.slot == task))
        return failure_refuse(task, error_set(CE_ERR_DEADLOCK, "it waits for itself, which is a cycle"));
    if (UNLIKELY(!task_is_spawned(other.slot)) && !list_unspawned(self->spawner.scope, other.slot))
        return scope_break_at(self->spawner.scope, task);
    graph_add_edge(&self->spawner, other.slot, task);
    return CE_OK;
}

APART static ce_status wait_for_in_general(HTask t, HTask other) {
    if (!handle_is_unspawned(t))
        return describe_too_late(t, "ce_wait_for");
    struct worker *self = worker_for(t.slot);
    if (UNLIKELY(!self))
        return failure_refuse(t.slot, CE_ERR_MEMORY);
    struct scope *scope = self->spawner.scope;
    if (UNLIKELY(task_scope(t.slot) != scope))
        return failure_refuse(t.slot, describe_wrong_scope((HTask){0}, "ce_wait_for"));
    bool is_kin = other.slot && other.slot != t.slot && manager_of(other.slot) == manager_of(t.slot);
    if (UNLIKELY(self->spawner.recording) && is_kin)
        return recording_add_link(self->spawner.recording, t.slot, other);
    ce_status status = is_kin ? graphs_find_latest(self, &other, "ce_wait_for") : CE_OK;
    if (UNLIKELY(status != CE_OK))
        return failure_refuse(t.slot, status);
    scope_lock(scope);
    status = add_explicit_edge(self, t.slot, other);
    scope_unlock(scope);
    return status;
}

HOT ce_status ce_wait_for(HTask t, HTask other) {
    if (UNLIKELY(!handle_is_unspawned(t) || !other.slot || current_worker.stamp != slab_of(t.slot)->stamp))
        return wait_for_in_general(t, other);
    struct worker *self = current_worker.worker;
    struct scope *scope = self->spawner.scope;
    if (UNLIKELY(task_scope(t.slot) != scope || !scope_try_lock(scope)))
        return wait_for_in_general(t, other);
    uint64_t age = task_generation(other.slot) - other.generation;
    bool is_done =
        (age > 1 && !scope->tombstone.slot) ||
        (age == 1 && task_scope(other.slot) == scope && graph_try_edge(&self->spawner, other.slot, t.slot));
    scope_unlock(scope);
    if (UNLIKELY(!is_done))
        return wait_for_in_general(t, other);
    return UNLIKELY(scope->is_traced) ? trace_edge(self, t.slot, other) : CE_OK;
}
