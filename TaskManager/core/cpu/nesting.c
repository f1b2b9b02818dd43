#include "core/cpu/nesting.h"

#include "core/cpu/body.h"

#include <string.h>

/* False if memory runs out. */
static bool add_scope(struct worker *self) {
    struct scope *outer = self->spawner.scope->parent ? self->spawner.scope : NULL;
    struct level *level = memory_allocate_zeroed(sizeof *level);
    if (!level)
        return false;
    struct scope *scope = &level->scope;
    scope_open(scope, self->graph, self->queue);
    scope->owner = &self->spawner;
    scope->seat = (int16_t)self->seat;
    scope->depth = outer ? outer->depth + 1 : 1;
    *(outer ? &outer->inner : &self->first_scope) = self->next_scope = scope;
    return true;
}

/* The alarm has the next join take the new floor. */
bool nesting_call_on_new_stack(struct worker *self, void (*function)(void *argument), void *argument) {
    forks_raise_alarm(&self->forks);
    bool has_called = stack_call(&self->spare_stack, function, argument);
    forks_raise_alarm(&self->forks);
    return has_called;
}

APART void nesting_descend(struct worker *self, struct ce_task *task, void (*function)(void *argument),
                           void *argument) {
    if (!self->next_scope && !add_scope(self))
        failure_raise_because(task, error_no_memory(), "");
    else if (!stack_is_low())
        function(argument);
    else if (!nesting_call_on_new_stack(self, function, argument))
        failure_raise_because(task,
                              error_set(CE_ERR_MEMORY,
                                        "nested %d levels deep, it has no memory for more stack",
                                        self->next_scope->depth),
                              "");
}

/* Each level puts its name in front. Where that would push the cause off the end, the middle ones go. */
RARE void nesting_fail_parent(struct ce_task *parent, ce_status status) {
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
    if (status == CE_ERR_CANCELLED)
        failure_raise(
            parent, error_set(status, "task '%s' ended with work that was cancelled", task_caption(parent)));
    else
        failure_raise_because(parent, status, link);
}

APART void nesting_finish_children(struct worker *self, struct scope *scope) {
    if (scope->children_on_stack)
        body_has_jumped();
    ce_status status = self->crew->await_children(self);
    if (status != CE_OK)
        nesting_fail_parent(scope->parent, status);
    if (scope->count == 0)
        return;
    while (scope->count > 0)
        task_retire(&self->spawner.stock, scope->tasks[--scope->count]); /* never spawned */
    scope_reset(scope);
}
