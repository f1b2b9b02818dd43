#include "core/graph.h"

#include "core/dispatch.h"
#include "core/manager.h"
#include "core/ownership.h"
#include "os/cpu.h"

#define MAX_SUCCESSORS (UINT32_MAX / ONE_SUCCESSOR)

/* Where successor number `count` goes, past the inline ones; NULL if memory runs out. */
APART static struct ce_task **overflow_slot(struct worker *self, struct ce_task *task, uint32_t count) {
    uint32_t i = (count - INLINE_SUCCESSORS) % SUCCESSORS_PER_BLOCK;
    if (count == MAX_SUCCESSORS)
        return NULL;
    if (i == 0) {
        struct successor_block *block = pool_take(&self->tm->successor_blocks, &self->successor_blocks);
        if (!block)
            return NULL;
        block->next = NULL;
        *(task->more_successors ? &task->more_successors->last->next : &task->more_successors) = block;
        task->more_successors->last = block;
    }
    return &task->more_successors->last->tasks[i];
}

void graph_add_edge(struct worker *self, struct ce_task *predecessor, struct ce_task *task) {
    if (UNLIKELY(self->tm->directory) && !ownership_note_edge(self, predecessor, task))
        scope_break_at(self->scope, task);
    uint32_t state = task_state(predecessor), count = state / ONE_SUCCESSOR;
    if (!(state & TASK_ENDED)) {
        if (count - 1 < INLINE_SUCCESSORS && predecessor->successors[count - 1] == task)
            return;
        struct ce_task **slot = LIKELY(count < INLINE_SUCCESSORS) ? &predecessor->successors[count]
                                                                  : overflow_slot(self, predecessor, count);
        if (UNLIKELY(!slot)) {
            scope_break_at(self->scope, task);
            return;
        }
        *slot = task;
        /* Pairs with graph_end, the only other writer: it sees this slot, or else this sees the end. */
        if (atomic_compare_exchange_strong_explicit(&predecessor->state, &state, state + ONE_SUCCESSOR,
                                                    memory_order_acq_rel, memory_order_acquire)) {
            task->job.edges++;
            return;
        }
    }
    if (UNLIKELY(task_failure(predecessor)))
        failure_pass_on(predecessor, task);
}

void graph_admit_join(struct scope *scope, struct ce_task *join) {
    join->job.kind = JOB_JOIN;
    if (scope_admit(scope, join))
        atomic_store_explicit(&join->state, TASK_ENDED | TASK_RELEASED, memory_order_release);
}

/* What ending one task, and the joins behind it, has released. */
struct released {
    struct job *kept, *joins;
    bool has_shared;
};

static void release(struct worker *self, struct job *job, struct released *released) {
    if (UNLIKELY(job->kind == JOB_JOIN)) {
        job->next = released->joins;
        released->joins = job;
    } else if (!released->kept && dispatch_may_bypass(self, job)) {
        released->kept = job;
    } else {
        released->has_shared |= dispatch_quietly(self, job);
    }
}

/* Starts the misses on all the successors' counters together, rather than one after another. */
static void prefetch_successors(struct successor_walk walk) {
    enum { MOST_IN_FLIGHT = 16 };
    if (walk.left > MOST_IN_FLIGHT)
        walk.left = MOST_IN_FLIGHT;
    for (struct ce_task **edge; (edge = successor_next(&walk));)
        cpu_prefetch_for_write(*edge);
}

static void release_successors(struct worker *self, struct ce_task *task, uint32_t state,
                               struct released *released) {
    struct successor_walk walk = successors_of(task, state);
    if (walk.left > 1)
        prefetch_successors(walk);
    bool has_failed = task_failure(task);
    for (struct ce_task **edge; (edge = successor_next(&walk));) {
        struct ce_task *successor = *edge;
        if (UNLIKELY(!successor))
            continue;
        if (UNLIKELY(has_failed))
            failure_pass_on(task, successor);
        __builtin_prefetch(&successor->generation);
        if (graph_unblock(successor))
            release(self, &successor->job, released);
    }
}

static uint32_t mark_ended(const struct worker *self, struct ce_task *task) {
    /* A thread that runs its own child is the only one that could add an edge, or watch. */
    if (task_scope(task) == self->scope && self->scope != &self->tm->root)
        return atomic_load_explicit(&task->state, memory_order_relaxed);
    return atomic_fetch_add_explicit(&task->state, TASK_ENDED, memory_order_acq_rel);
}

struct job *graph_end(struct worker *self, struct ce_task *task) {
    struct released released = {0};
    for (;;) {
        uint32_t state = mark_ended(self, task);
        if (state >= ONE_SUCCESSOR)
            release_successors(self, task, state, &released);
        /* Pairs with the sweep, which may reuse the slot from here on. */
        atomic_store_explicit(&task->state, TASK_ENDED | TASK_RELEASED, memory_order_release);
        if (UNLIKELY(state & TASK_WATCHED))
            idle_wake_watchers(self->tm, task);
        if (LIKELY(!released.joins))
            break;
        task = (struct ce_task *)released.joins;
        released.joins = released.joins->next;
    }
    if (released.has_shared)
        dispatch_announce(self->tm);
    return released.kept;
}
