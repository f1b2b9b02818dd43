/* Gives a running host task a scope for its children. */
#ifndef CORE_NESTING_H
#define CORE_NESTING_H

#include "core/worker.h"

/* Makes self->next_scope exist, and checks the stack. False, with the task failed, if it cannot go on. */
bool nesting_prepare(struct worker *self, struct ce_task *task);

/* Waits for the children, and fails their parent with any failure that it has not seen. */
void nesting_finish_children(struct worker *self, struct scope *scope);

/* Returns the task's scope, or NULL with the task failed. */
static inline struct scope *nesting_enter(struct worker *self, struct ce_task *task) {
    if (UNLIKELY(!self->next_scope || self->next_scope->depth > UNCHECKED_NESTING) &&
        !nesting_prepare(self, task))
        return NULL;
    struct scope *scope = self->next_scope;
    atomic_store_explicit(&scope->parent, task, memory_order_release);
    scope->pinned_since = 0;
    self->scope = scope;
    self->next_scope = scope->inner;
    return scope;
}

static inline void nesting_leave(struct worker *self, struct scope *scope, struct scope *outer) {
    /* With devices, even children that are all retired may have bytes to return. */
    if (UNLIKELY(scope->count > 0 || !self->spawns_plainly || scope_is_broken(scope)))
        nesting_finish_children(self, scope);
    else if (UNLIKELY(scope->is_traced) && scope->regions) /* the next task's children follow none of these */
        scope_reset(self->tm, scope);
    self->scope = outer;
    self->next_scope = scope;
}

#endif
