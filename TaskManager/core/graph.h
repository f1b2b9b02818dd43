/* What may run: edges between tasks. Whoever clears a task's last edge releases it. */
#ifndef CORE_GRAPH_H
#define CORE_GRAPH_H

#include "core/worker.h"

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
static inline bool graph_try_edge(const struct worker *self, struct ce_task *predecessor,
                                  struct ce_task *task) {
    uint32_t state = task_state(predecessor), count = state / ONE_SUCCESSOR;
    if (UNLIKELY(!self->spawns_plainly))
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

void graph_add_any_edge(struct worker *self, struct ce_task *predecessor, struct ce_task *task);

/* Makes the unspawned `task` wait for `predecessor`, a live sibling. Needs the scope's lock. If memory runs
 * out, it breaks the scope. */
static inline void graph_add_edge(struct worker *self, struct ce_task *predecessor, struct ce_task *task) {
    if (UNLIKELY(!graph_try_edge(self, predecessor, task)))
        graph_add_any_edge(self, predecessor, task);
}

/* Spawns a join, which ends as soon as its predecessors have. Needs the lock, and room in the list. */
void graph_admit_join(struct scope *scope, struct ce_task *join);

/* Ends a task and releases its successors. Returns one of them that `self` should run next, or NULL. */
struct job *graph_end(struct worker *self, struct ce_task *task);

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

/* Any thread may ask, without the lock. */
static inline bool handle_has_ended(HTask t) {
    return task_state(t.slot) & TASK_ENDED ||
           atomic_load_explicit(&t.slot->generation, memory_order_acquire) - t.generation > 1;
}

#endif
