/* What may run: edges between tasks. Whoever clears a task's last edge is given that task. */
#ifndef CORE_GRAPH_EDGES_H
#define CORE_GRAPH_EDGES_H

#include "core/graph/scope.h"

/* Puts `task` in `slot`, the next of a predecessor that was in `state`. False if that has ended since. */
static inline bool graph_link(struct ce_task *predecessor, uint32_t state, edge *slot, struct ce_task *task) {
    atomic_store_explicit(slot, task, memory_order_relaxed);
    /* Pairs with graph_end, the only other writer: it sees this slot, or else this sees the end. */
    if (!atomic_compare_exchange_strong_explicit(&predecessor->state, &state, state + ONE_SUCCESSOR,
                                                 memory_order_acq_rel, memory_order_acquire))
        return false;
    task->job.edges++;
    return true;
}

/* graph_add_edge for the usual cases, without a call. False if it has done nothing. */
static inline bool graph_try_edge(const struct spawner *spawner, struct ce_task *predecessor,
                                  struct ce_task *task) {
    uint32_t state = task_state(predecessor), count = state / ONE_SUCCESSOR;
    if (UNLIKELY(!spawner->spawns_plainly))
        return false;
    if (state & TASK_ENDED)
        return !task_failure(predecessor);
    if (UNLIKELY(count > INLINE_SUCCESSORS))
        return false;
    if (count > 0 && edge_target(&predecessor->successors[count - 1]) == task)
        return true;
    return LIKELY(count < INLINE_SUCCESSORS) &&
           graph_link(predecessor, state, &predecessor->successors[count], task);
}

void graph_add_any_edge(struct spawner *spawner, struct ce_task *predecessor, struct ce_task *task);

/* Makes the unspawned `task` wait for `predecessor`, a live sibling. Needs the scope's lock. If memory runs
 * out, it breaks the scope. */
static inline void graph_add_edge(struct spawner *spawner, struct ce_task *predecessor,
                                  struct ce_task *task) {
    ASSERT(!task_is_spawned(task) && task_scope(task) == task_scope(predecessor) && task != predecessor);
    if (UNLIKELY(!graph_try_edge(spawner, predecessor, task)))
        graph_add_any_edge(spawner, predecessor, task);
}

/* The other way round: makes a spawned join wait for the unspawned `task` too. False, with no edge, if the
 * join has nothing left to wait for, or memory runs out. */
bool graph_add_late_edge(struct spawner *spawner, struct ce_task *task, struct ce_task *join);

/* Starts to fetch, while a task runs, what it takes to run its successors. */
static inline void graph_prefetch_successors(const struct ce_task *task) {
    uint32_t count = task_state(task) / ONE_SUCCESSOR;
    for (uint32_t i = 0; i < count && i < INLINE_SUCCESSORS; i++)
        __builtin_prefetch(&edge_target(&task->successors[i])->generation);
}

/* Walks the successors of a task. */
struct successor_walk {
    edge *next, *end;
    struct successor_block *const *block;
    uint32_t left;
};

static inline struct successor_walk successors_of(struct ce_task *task, uint32_t state) {
    return (struct successor_walk){task->successors, task->successors + INLINE_SUCCESSORS,
                                   &task->more_successors, state / ONE_SUCCESSOR};
}

/* The place of the next edge, or NULL after the last. */
static inline edge *successor_next(struct successor_walk *walk) {
    if (walk->left == 0)
        return NULL;
    if (UNLIKELY(walk->next == walk->end)) {
        struct successor_block *block = *walk->block;
        __builtin_prefetch(walk->left > SUCCESSORS_PER_BLOCK ? block->next : block);
        *walk = (struct successor_walk){block->tasks, block->tasks + SUCCESSORS_PER_BLOCK, &block->next,
                                        walk->left};
    }
    walk->left--;
    return walk->next++;
}

/* True if that was the last thing that held `task` back. */
static inline bool graph_unblock(struct ce_task *task) {
    /* Pairs with the other predecessors' decrements, and with scope_admit. */
    return atomic_fetch_sub_explicit(&task->blockers, 1, memory_order_acq_rel) == 1;
}

/* For a task that has ended: its worker is about to let go. */
static inline void graph_await_release(const struct ce_task *task) {
    for (unsigned attempt = 0; UNLIKELY(!(task_state(task) & TASK_RELEASED)); attempt++)
        back_off(attempt);
}

/* Takes a job that has become ready. */
typedef void job_receiver(void *context, struct job *job);

/* These three are steps of graph_end. */

static inline uint32_t graph_mark_ended(struct ce_task *task) {
    ASSERT(task_is_spawned(task) && !(task_state(task) & TASK_ENDED));
    return atomic_fetch_add_explicit(&task->state, TASK_ENDED, memory_order_acq_rel);
}

static inline void graph_release(struct graph *graph, struct ce_task *task, uint32_t state) {
    /* Pairs with the sweep, which may reuse the record from here on. */
    atomic_store_explicit(&task->state, TASK_ENDED | TASK_RELEASED, memory_order_release);
    if (UNLIKELY(state & TASK_WATCHED))
        graph->wake_watchers(graph, task);
}

void graph_end_in_general(struct graph *graph, struct ce_task *task, uint32_t state, job_receiver *receive,
                          void *context);

/* Ends a task, and any join that waited only for that. It is inline so that `receive` can be. */
static inline __attribute__((always_inline)) void graph_end(struct graph *graph, struct ce_task *task,
                                                            job_receiver *receive, void *context) {
    uint32_t state = graph_mark_ended(task), count = state / ONE_SUCCESSOR;
    if (count > 0 && UNLIKELY(count > INLINE_SUCCESSORS || task_failure(task))) {
        graph_end_in_general(graph, task, state, receive, context);
        return;
    }
    for (uint32_t i = 1; i < count; i++)
        cpu_prefetch_for_write(edge_target(&task->successors[i]));
    for (uint32_t i = 0; i < count; i++) {
        struct ce_task *successor = edge_target(&task->successors[i]);
        if (!graph_unblock(successor))
            continue;
        if (UNLIKELY(successor->job.kind == JOB_JOIN))
            graph_end_in_general(graph, successor, graph_mark_ended(successor), receive, context);
        else
            receive(context, &successor->job);
    }
    graph_release(graph, task, state);
}

#endif
