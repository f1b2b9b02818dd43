/* Gives a host task a scope for its children, and stack to run on. */
#ifndef CORE_CPU_NESTING_H
#define CORE_CPU_NESTING_H

#include "core/cpu/worker.h"
#include "core/graph/sweep.h"

/* Whether nesting_enter may follow at once. */
static inline bool nesting_is_ready(const struct worker *self) {
    return self->next_scope && stack_is_above_floor();
}

/* stack_call for a worker. */
bool nesting_call_on_new_stack(struct worker *self, void (*function)(void *argument), void *argument);

/* Calls `function` where nesting_enter may follow; or else fails the task for want of memory. */
void nesting_descend(struct worker *self, struct ce_task *task, void (*function)(void *argument),
                     void *argument);

/* Returns the task's scope. */
static inline struct scope *nesting_enter(struct worker *self, struct ce_task *task) {
    struct scope *scope = self->next_scope;
    scope->parent = task;
    scope->pinned_since = 0;
    level_of(scope)->first_slot = ce_thread_forks_.top;
    level_of(scope)->host = NULL;
    atomic_store_explicit(&level_of(scope)->verdict, 0, memory_order_relaxed);
    self->spawner.scope = scope;
    self->next_scope = scope->inner;
    return scope;
}

/* Whether the running task may have forks, or a cancellation to hear of. */
static inline bool nesting_has_more_than_children(const struct scope *scope) {
    return forks_may_be_pending(level_of(scope)) || level_is_stopped(level_of(scope));
}

/* Fails a host task with the calling thread's ce_error, which tells of a child or a fork. */
void nesting_fail_parent(struct ce_task *parent, ce_status status);

/* Waits for the children, and fails their parent with any failure that it has not seen. */
void nesting_finish_children(struct worker *self, struct scope *scope);

static inline void nesting_leave(struct worker *self, struct scope *scope, struct scope *outer) {
    /* With other memories, even children that are all retired may have bytes to return. */
    if (UNLIKELY(scope->count > 0 || !self->spawner.spawns_plainly || scope_is_broken(scope) ||
                 nesting_has_more_than_children(scope)))
        nesting_finish_children(self, scope);
    else if (UNLIKELY(scope->is_traced) && scope->regions) /* the next task's children follow none of these */
        scope_reset(scope);
    self->spawner.scope = outer;
    self->next_scope = scope;
}

#endif
