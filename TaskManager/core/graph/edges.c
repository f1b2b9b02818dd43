#include "core/graph/edges.h"

#include "core/graph/cover.h"

#define MAX_SUCCESSORS (UINT32_MAX / ONE_SUCCESSOR)

/* Where successor number `count` goes; NULL if memory runs out. The caller need not use it. */
static edge *next_slot(struct stock *stock, struct ce_task *task, uint32_t count) {
    if (count < INLINE_SUCCESSORS)
        return &task->successors[count];
    uint32_t i = (count - INLINE_SUCCESSORS) % SUCCESSORS_PER_BLOCK;
    if (count == MAX_SUCCESSORS)
        return NULL;
    if (i == 0 && (!task->more_successors || edge_target(task->more_successors->last->tasks))) {
        struct successor_block *block =
            pool_take(&stock->records->successor_blocks, &stock->successor_blocks);
        if (!block)
            return NULL;
        block->next = NULL;
        atomic_store_explicit(block->tasks, NULL, memory_order_relaxed);
        *(task->more_successors ? &task->more_successors->last->next : &task->more_successors) = block;
        task->more_successors->last = block;
    }
    return &task->more_successors->last->tasks[i];
}

APART void graph_add_any_edge(struct spawner *spawner, struct ce_task *predecessor, struct ce_task *task) {
    if (spawner->scope->graph->cover_annex && !cover_note_edge(spawner, predecessor, task))
        scope_break_at(spawner->scope, task);
    uint32_t state = task_state(predecessor), count = state / ONE_SUCCESSOR;
    if (!(state & TASK_ENDED)) {
        edge *slot = next_slot(&spawner->stock, predecessor, count);
        if (!slot)
            scope_break_at(spawner->scope, task);
        if (!slot || graph_link(predecessor, state, slot, task))
            return;
    }
    if (task_failure(predecessor))
        failure_pass_on(predecessor, task);
}

bool graph_add_late_edge(struct spawner *spawner, struct ce_task *task, struct ce_task *join) {
    edge *slot = next_slot(&spawner->stock, task, task_state(task) / ONE_SUCCESSOR);
    uint32_t blockers = slot ? atomic_load_explicit(&join->blockers, memory_order_relaxed) : 0;
    while (blockers > 0 && !atomic_compare_exchange_weak_explicit(&join->blockers, &blockers, blockers + 1,
                                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
    if (blockers == 0)
        return false;
    atomic_store_explicit(slot, join, memory_order_relaxed);
    atomic_fetch_add_explicit(&task->state, ONE_SUCCESSOR, memory_order_release);
    if (UNLIKELY(spawner->lane))
        observe_edge(spawner->lane, task_handle(task), join);
    if (spawner->scope->graph->cover_annex && !cover_note_edge(spawner, task, join))
        scope_break_at(spawner->scope, task);
    return true;
}

HOT APART void graph_end_in_general(struct graph *graph, struct ce_task *task, uint32_t state,
                                    job_receiver *receive, void *context) {
    enum { MOST_PREFETCHES = 16 };
    for (struct job *joins = NULL;; state = graph_mark_ended(task)) {
        /* A second walk runs ahead, so that the misses on the successors' counters overlap. */
        struct successor_walk walk = successors_of(task, state), ahead = walk;
        for (int i = 0; i < MOST_PREFETCHES && ahead.left > 0; i++)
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
                job->next = joins;
                joins = job;
            } else {
                receive(context, job);
            }
        }
        graph_release(graph, task, state);
        if (!joins)
            return;
        task = (struct ce_task *)joins;
        joins = joins->next;
    }
}
