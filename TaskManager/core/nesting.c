#include "core/nesting.h"

#include "core/manager.h"
#include "core/wait.h"
#include "os/thread.h"

static ce_status add_scope(struct worker *self) {
    struct scope *outer = self->scope->parent ? self->scope : NULL;
    if (outer && outer->depth == MAX_NESTING)
        return error_set(CE_ERR_USAGE, "it is nested past the limit of %d levels", MAX_NESTING);
    struct scope *scope = memory_allocate_zeroed(sizeof *scope);
    if (!scope)
        return error_no_memory();
    scope_init(self->tm, scope, self->queue);
    scope->depth = outer ? outer->depth + 1 : 1;
    *(outer ? &outer->inner : &self->first_scope) = self->next_scope = scope;
    return CE_OK;
}

static ce_status check_stack(struct worker *self) {
    if (!self->stack_limit)
        self->stack_limit = thread_stack_limit();
    if ((uintptr_t)__builtin_frame_address(0) - self->stack_limit < STACK_RESERVE_BYTES)
        return error_set(CE_ERR_MEMORY, "nested %d levels deep, it has no stack left",
                         self->next_scope->depth);
    return CE_OK;
}

APART bool nesting_prepare(struct worker *self, struct ce_task *task) {
    ce_status status = self->next_scope ? CE_OK : add_scope(self);
    if (status == CE_OK && self->next_scope->depth > UNCHECKED_NESTING)
        status = check_stack(self);
    if (status != CE_OK)
        failure_raise_because(task, status, "");
    return status == CE_OK;
}

APART void nesting_finish_children(struct worker *self, struct scope *scope) {
    ce_status status = wait_for_scope(self);
    if (status != CE_OK)
        failure_raise_because(scope->parent, status, "its child ");
    if (scope->count == 0)
        return;
    while (scope->count > 0)
        task_retire(self, scope->tasks[--scope->count]); /* never spawned */
    scope_reset(self->tm, scope);
}
