#include "core/nesting.h"

#include "core/body.h"
#include "core/manager.h"
#include "core/wait.h"
#include "os/thread.h"

#include <string.h>

static ce_status add_scope(struct worker *self) {
    struct scope *outer = self->scope->parent ? self->scope : NULL;
    if (outer && outer->depth == MAX_NESTING)
        return error_set(CE_ERR_USAGE, "it is nested past the limit of %d levels", MAX_NESTING);
    struct scope *scope = memory_allocate_zeroed(sizeof *scope);
    if (!scope)
        return error_no_memory();
    scope_init(self->tm, scope, self->queue);
    scope->owner = self;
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

/* Each level puts its name in front. Where that would push the cause off the end, the middle ones go. */
RARE static void fail_parent(struct ce_task *parent, ce_status status) {
    static const char *const links[] = {"its child ", "its descendant "};
    size_t room = ERROR_BYTES / 2;
    const char *sentence = ce_error(NULL), *rest = sentence;
    for (bool has_cut = true; has_cut && strlen(rest) > room;) {
        const char *first = rest + strcspn(rest, ";");
        size_t length = 0;
        for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
            const char *link = strstr(rest, links[i]);
            length = link && link < first ? strlen(links[i]) : length;
            first = link && link < first ? link : first;
        }
        has_cut = length > 0;
        rest = has_cut ? first + length : rest;
    }
    const char *link = links[rest != sentence];
    error_format("%s", rest);
    failure_raise_because(parent, status, link);
}

APART void nesting_finish_children(struct worker *self, struct scope *scope) {
    if (scope->children_on_stack)
        body_has_jumped();
    ce_status status = wait_for_scope(self);
    if (status != CE_OK)
        fail_parent(scope->parent, status);
    if (scope->count == 0)
        return;
    while (scope->count > 0)
        task_retire(self, scope->tasks[--scope->count]); /* never spawned */
    scope_reset(self->tm, scope);
}
