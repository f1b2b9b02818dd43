#include "core/aside.h"

#include "core/launch.h"
#include "core/manager.h"

#include <limits.h>

bool aside_admits(const struct scope *scope, struct job *job) {
    const struct ce_task *task = launch_task_of(job);
    return scope_is_within(task_scope(task), scope, INT_MAX) || job_is_pinned(job) || !task_is_host(task);
}

APART void aside_add(TaskManager *tm, struct job *job) {
    struct aside *aside = &tm->aside;
    struct worker *owner = task_scope(launch_task_of(job))->owner;
    lock_take(&aside->lock);
    if (owner) {
        job->next = aside->children;
        aside->children = job;
    } else {
        job->next = NULL;
        *(aside->first ? &aside->last->next : &aside->first) = job;
        aside->last = job;
    }
    aside->count++;
    aside->arrivals += owner != NULL;
    lock_give(&aside->lock);
    if (owner)
        idle_wake(owner);
}

static bool suits(const struct worker *self, struct job *job) {
    return !self->scope->parent ||
           (aside_admits(self->scope, job) && (job->seat != ANY_SPE_SEAT || self->role == ROLE_SPE));
}

APART struct job *aside_take(struct worker *self, uint64_t *seen) {
    struct aside *aside = &self->tm->aside;
    bool is_nested = self->scope->parent;
    if (is_nested && *seen == aside->arrivals)
        return NULL;
    lock_take(&aside->lock);
    struct job **link = &aside->children;
    while (*link && !suits(self, *link))
        link = &(*link)->next;
    struct job *job = *(link = *link || is_nested ? link : &aside->first);
    if (job) {
        *link = job->next;
        aside->count--;
    } else {
        *seen = aside->arrivals;
    }
    lock_give(&aside->lock);
    return job;
}
