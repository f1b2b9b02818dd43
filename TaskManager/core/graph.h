/* What may run: edges between tasks. Whoever clears a task's last edge releases it. */
#ifndef CORE_GRAPH_H
#define CORE_GRAPH_H

#include "core/worker.h"

/* Makes the unspawned `task` wait for `predecessor`, a live sibling. Needs the scope's lock. If memory runs
 * out, it breaks the scope. */
void graph_add_edge(struct worker *self, struct ce_task *predecessor, struct ce_task *task);

/* Spawns a join, which ends as soon as its predecessors have. Needs the lock, and room in the list. */
void graph_admit_join(struct scope *scope, struct ce_task *join);

/* Ends a task and releases its successors. Returns one of them that `self` should run next, or NULL. */
struct job *graph_end(struct worker *self, struct ce_task *task);

/* Walks the successors of a task; cut edges are NULL. */
struct successor_walk {
    struct ce_task **next, **end;
    struct successor_block *const *block;
    uint32_t left;
};

static inline struct successor_walk successors_of(struct ce_task *task, uint32_t state) {
    return (struct successor_walk){task->successors, task->successors + INLINE_SUCCESSORS,
                                   &task->more_successors, state / ONE_SUCCESSOR};
}

/* The place of the next edge, or NULL after the last. */
static inline struct ce_task **successor_next(struct successor_walk *walk) {
    if (walk->left == 0)
        return NULL;
    if (UNLIKELY(walk->next == walk->end)) {
        struct successor_block *block = *walk->block;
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
