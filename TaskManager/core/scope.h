/* A scope holds sibling tasks: the top-level ones, or the children of one host task. Only its owner (the
 * holder of its lock, at the top level) adds edges and reuses slots; workers just mark tasks as ended. So a
 * handle that the owner finds live stays live, and no counter is shared. */
#ifndef CORE_SCOPE_H
#define CORE_SCOPE_H

#include "core/spawn_log.h"
#include "os/biased_lock.h"

struct scope {
    _Atomic(struct ce_task *) parent; /* NULL at the top level; idle threads may look */
    struct ce_task **tasks;           /* those that are not retired, roughly in the order of spawning */
    size_t count, capacity;
    size_t sweep_at;
    void *queue;               /* the policy's, for tasks that are ready when spawned */
    struct regions *regions;   /* NULL until a task has buffers */
    _Atomic uint32_t sequence; /* of the latest spawn; others read it to see whether the owner is busy */
    spawn_log_entry *log;      /* NULL except at the top level */
    struct biased_lock lock;   /* only the top level's is ever shared */
    bool is_traced;
    bool has_forward_edges; /* from an unspawned task: the only way to a deadlock */
    atomic_bool is_broken;  /* memory ran out, so dependencies may be missing until the next ce_wait_all */
    size_t window;
    HTask tombstone;      /* see tombstone.h */
    int64_t pinned_since; /* when it first spawned a pinned child, or 0; see inbox_rank */

    /* A thread keeps one scope for each depth of its stack, empty and ready for the next host task. */
    struct worker *owner; /* NULL at the top level */
    struct scope *inner;
    int depth;
    int children_on_stack; /* not 0 in the parent's body unless a child has left by longjmp */
};

void scope_init(const TaskManager *tm, struct scope *scope, void *queue);

/* For a scope without tasks. */
void scope_reset(const TaskManager *tm, struct scope *scope);

/* Frees what the scope holds, but not the scope. */
void scope_destroy(struct scope *scope);

static inline void scope_lock(struct scope *scope) {
    biased_lock_take(&scope->lock);
}

static inline bool scope_try_lock(struct scope *scope) {
    return biased_lock_try(&scope->lock);
}

static inline void scope_unlock(struct scope *scope) {
    biased_lock_give(&scope->lock);
}

static inline uint32_t scope_sequence(const struct scope *scope) {
    return atomic_load_explicit(&scope->sequence, memory_order_relaxed);
}

static inline bool scope_is_broken(const struct scope *scope) {
    return atomic_load_explicit(&scope->is_broken, memory_order_relaxed);
}

/* Whether `inner` is `outer`, or lies at most `levels` below it. For a scope without a task in the caller's
 * hands, it is only a hint. */
static inline bool scope_is_within(const struct scope *inner, const struct scope *outer, int levels) {
    for (const struct ce_task *parent; inner != outer && levels-- > 0 && (parent = inner->parent);)
        inner = atomic_load_explicit(&parent->scope, memory_order_acquire);
    return inner == outer;
}

/* For when memory runs out. Refuses `task`, if there is one, and returns CE_ERR_MEMORY. */
ce_status scope_break_at(struct scope *scope, struct ce_task *task);

/* These need the lock. */

/* Whether the list has room for a task and a join. */
static inline bool scope_has_room(const struct scope *scope) {
    return scope->count + 1 < scope->capacity;
}

/* Makes that room; false if memory runs out. */
bool scope_reserve(struct scope *scope);

/* Spawns a task whose edges are all in place. The list must have room, unless the task is in it. True if
 * the task is ready, and so waits for the caller to dispatch it. */
bool scope_admit(struct scope *scope, struct ce_task *task);

/* Frees an ended task that has left the list. */
void scope_retire(struct worker *self, struct scope *scope, struct ce_task *task);

/* Retires the tasks that have ended, unless their failure is unreported. Returns how many have not ended. */
size_t scope_sweep(struct worker *self, struct scope *scope);

/* The same, but quicker: it may count ended tasks that are behind pending ones as pending. */
size_t scope_sweep_oldest(struct worker *self, struct scope *scope);

#endif
