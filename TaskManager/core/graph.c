#include "core/graph.h"

#include "core/dispatch.h"
#include "core/manager.h"
#include "core/ownership.h"
#include "os/cpu.h"

#define MAX_SUCCESSORS (UINT32_MAX / ONE_SUCCESSOR)

/* Where successor number `count` goes, past the inline ones; NULL if memory runs out. */
static edge *overflow_slot(struct worker *self, struct ce_task *task, uint32_t count) {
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

APART void graph_add_any_edge(struct worker *self, struct ce_task *predecessor, struct ce_task *task) {
    if (self->tm->directory && !ownership_note_edge(self, predecessor, task))
        scope_break_at(self->scope, task);
    uint32_t state = task_state(predecessor), count = state / ONE_SUCCESSOR;
    if (!(state & TASK_ENDED)) {
        edge *slot = count < INLINE_SUCCESSORS ? &predecessor->successors[count]
                                               : overflow_slot(self, predecessor, count);
        if (!slot)
            scope_break_at(self->scope, task);
        if (!slot || graph_link(predecessor, state, slot, task))
            return;
    }
    if (task_failure(predecessor))
        failure_pass_on(predecessor, task);
}

void graph_admit_join(struct scope *scope, struct ce_task *join) {
    join->job.kind = JOB_JOIN;
    if (scope_admit(scope, join))
        atomic_store_explicit(&join->state, TASK_ENDED | TASK_RELEASED, memory_order_release);
}

/* The successors that have become ready: one for the caller to run next, and the others. */
struct released {
    struct job *kept;
    int count;
    struct job **others;
};

static void flush(struct worker *self, struct released *released) {
    if (released->count > 0)
        dispatch_many(self, released->others, released->count);
    released->count = 0;
}

static void release(struct worker *self, struct job *job, struct released *released) {
    if (!released->kept && dispatch_may_bypass(self, job))
        released->kept = job;
    else if (UNLIKELY(job_is_pinned(job)))
        dispatch(self, job);
    else
        released->others[released->count++] = job;
}

static void let_go(struct worker *self, struct ce_task *task, uint32_t state) {
    /* Pairs with the sweep, which may reuse the slot from here on. */
    atomic_store_explicit(&task->state, TASK_ENDED | TASK_RELEASED, memory_order_release);
    if (UNLIKELY(state & TASK_WATCHED))
        idle_wake_watchers(self->tm, task);
}

static uint32_t mark_ended(struct ce_task *task) {
    return atomic_fetch_add_explicit(&task->state, TASK_ENDED, memory_order_acq_rel);
}

static void unblock_successors(struct worker *self, struct ce_task *task, uint32_t state,
                               struct released *released, struct job **joins) {
    /* A second walk runs ahead, so that the misses on the successors' counters overlap. */
    enum { MOST_IN_FLIGHT = 16 };
    struct successor_walk walk = successors_of(task, state), ahead = walk;
    for (int i = 0; i < MOST_IN_FLIGHT && ahead.left > 0; i++)
        cpu_prefetch_for_write(edge_target(successor_next(&ahead)));
    for (edge *slot; (slot = successor_next(&walk));) {
        if (ahead.left > 0)
            cpu_prefetch_for_write(edge_target(successor_next(&ahead)));
        struct job *job = &edge_target(slot)->job;
        if (UNLIKELY(task_failure(task)))
            failure_pass_on(task, edge_target(slot));
        if (!graph_unblock(edge_target(slot)))
            continue;
        if (job->kind == JOB_JOIN) {
            job->next = *joins;
            *joins = job;
            continue;
        }
        release(self, job, released);
        if (released->count == MAX_STEAL_BATCH)
            flush(self, released);
    }
}

/* The rest of graph_end, for any task. Joins that become ready end here too. */
HOT APART static struct job *end_in_general(struct worker *self, struct ce_task *task, uint32_t state,
                                            struct job *kept) {
    struct job *others[MAX_STEAL_BATCH];
    struct released released = {kept, 0, others};
    for (struct job *joins = NULL;; state = mark_ended(task)) {
        unblock_successors(self, task, state, &released, &joins);
        let_go(self, task, state);
        if (!joins)
            break;
        task = (struct ce_task *)joins;
        joins = joins->next;
    }
    flush(self, &released);
    return released.kept;
}

struct job *graph_end(struct worker *self, struct ce_task *task) {
    uint32_t state = mark_ended(task), count = state / ONE_SUCCESSOR;
    struct job *others[INLINE_SUCCESSORS];
    struct released released = {NULL, 0, others};
    if (count > 0) {
        if (UNLIKELY(count > INLINE_SUCCESSORS || task_failure(task)))
            return end_in_general(self, task, state, NULL);
        for (uint32_t i = 1; i < count; i++)
            cpu_prefetch_for_write(edge_target(&task->successors[i]));
        for (uint32_t i = 0; i < count; i++) {
            struct ce_task *successor = edge_target(&task->successors[i]);
            if (!graph_unblock(successor))
                continue;
            if (UNLIKELY(successor->job.kind == JOB_JOIN))
                released.kept = end_in_general(self, successor, mark_ended(successor), released.kept);
            else
                release(self, &successor->job, &released);
        }
        flush(self, &released);
    }
    let_go(self, task, state);
    return released.kept;
}
