#include "core/api/forward.h"

#include "core/cpu/dispatch.h"
#include "core/cpu/guard.h"
#include "core/cpu/part.h"
#include "core/graph/edges.h"

/* Only the scope's owner, and the worker that ends it, change a task's state. */
static void set_needed(struct ce_task *task, bool is_needed) {
    uint32_t state = task_state(task),
             changed = is_needed ? state | TASK_NEEDED : state & ~(uint32_t)TASK_NEEDED;
    if (!(state & TASK_ENDED) && changed != state)
        atomic_compare_exchange_strong(&task->state, &state, changed);
}

static bool has_needed_successor(struct ce_task *task, uint32_t state) {
    struct successor_walk walk = successors_of(task, state);
    for (const edge *slot; (slot = successor_next(&walk));)
        if (task_state(edge_target(slot)) & TASK_NEEDED)
            return true;
    return false;
}

/* Successors nearly always lie later in the list, and a miss only costs time. False, with none marked, if
 * nearly all the pending tasks are needed. */
static bool mark_predecessors(const struct scope *scope, struct ce_task *awaited) {
    enum { FEW_DIVISOR = 8 };
    size_t pending = 0, others = 0;
    for (size_t i = scope->count; i-- > 0;) {
        struct ce_task *task = scope->tasks[i];
        uint32_t state = task_state(task);
        if (state & TASK_ENDED || !task_is_spawned(task))
            continue;
        bool is_needed = task == awaited || has_needed_successor(task, state);
        if (is_needed)
            set_needed(task, true);
        pending++;
        others += !is_needed;
    }
    bool is_worthwhile = others > pending / FEW_DIVISOR;
    for (size_t i = 0; !is_worthwhile && i < scope->count; i++)
        set_needed(scope->tasks[i], false);
    return is_worthwhile;
}

/* A concurrent policy has no call to look at its jobs, so the thread takes them, and gives the others back in
 * their order. A host task's children are at its own seat, newest first. */
static void sift(struct worker *self, void *queue) {
    struct crew *crew = self->crew;
    const struct scope *scope = self->spawner.scope;
    struct job *others = NULL, **end = &others;
    for (size_t taken = 0; taken < scope->count; taken++) {
        struct job *job = crew->policy.next(queue);
        if (!job && (scope->parent || !(job = crew->policy.steal(queue, &(ce_look){.is_last = true}))))
            break;
        if (job_is_needed(job)) {
            dispatch_aside(crew, job);
            continue;
        }
        job->next = *end;
        *end = job;
        end = scope->parent ? end : &job->next;
    }
    for (struct job *job = others, *next; job; job = next) {
        next = job->next;
        if (scope->parent || task_scope(job_task(job)) == scope)
            dispatch_from(crew, dispatch_queue_of(crew, scope, job), job);
        else
            dispatch_aside(crew, job); /* which tells its parent */
    }
}

APART bool forward(struct worker *self, struct ce_task *awaited) {
    struct crew *crew = self->crew;
    if (!crew->policy.has_work(crew->policy_state))
        return true;
    if (!mark_predecessors(self->spawner.scope, awaited))
        return false;
    if (crew->guard) {
        guard_withdraw_needed(crew->guard);
    } else if (self->queue) {
        sift(self, self->queue);
    } else if (lock_try(&crew->guest_seat)) {
        sift(self, crew->seated[SEAT_GUEST]->queue);
        lock_give(&crew->guest_seat);
    }
    dispatch_announce(crew);
    return !crew->guard;
}

void forward_if_affordable(struct worker *self, struct ce_task *awaited) {
    struct scope *scope = self->spawner.scope;
    uint32_t count = (uint32_t)scope->count, cost = count / FORWARD_LOOKS_A_SPAWN;
    uint32_t credit = (uint32_t)ce_least_(scope_sequence(scope) - scope->forwarded_until, count);
    if (count < MIN_TASKS_TO_FORWARD || credit < cost)
        return;
    scope->forwarded_until = scope_sequence(scope) - (credit - cost);
    forward(self, awaited);
}
