#include "core/nest/level.h"

bool task_is_called_off(const struct ce_task *task) {
    const struct scope *scope = task_scope(task);
    int64_t until = scope->parent ? 0 : scope->graph->cancelled_until;
    return task_failure(task) || (until && !comes_after(task->job.sequence, (uint32_t)(until - 1)));
}

/* Each level on the way keeps the answer, or deep nesting would take quadratic time. */
bool level_is_cancelled(const struct scope *scope, uint64_t epoch) {
    bool is_cancelled = false;
    const struct scope *end = scope;
    for (; end->parent; end = task_scope(end->parent)) {
        uint64_t verdict = atomic_load_explicit(&level_of(end)->verdict, memory_order_relaxed);
        bool is_known = verdict / 2 == epoch;
        is_cancelled =
            is_known ? verdict % 2 : level_is_stopped(level_of(end)) || task_is_called_off(end->parent);
        if (is_known || is_cancelled)
            break;
    }
    for (; scope != end; scope = task_scope(scope->parent))
        atomic_store_explicit(&level_of(scope)->verdict, 2 * epoch + is_cancelled, memory_order_relaxed);
    return is_cancelled;
}
