/* A depth-first search of the pending graph. Workers go on meanwhile: what is stuck stays stuck. */
#include "core/graph/deadlock.h"

#include <stdlib.h>
#include <string.h>

enum visit { UNSEEN, ON_PATH, DONE };

struct node {
    struct ce_task *task;
    struct successor_walk walk;
    struct node *caller;
    edge *entrance; /* from the caller */
    enum visit visit;
    bool leads_to_awaited;
    bool is_held; /* by an unspawned task */
};

struct search {
    const struct suspicion *suspicion;
    struct spawner *spawner;
    const struct ce_task *awaited;
    struct node *nodes; /* by address */
    size_t count;
    bool has_found;
};

static int by_task(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const struct node *)a)->task,
              second = (uintptr_t)((const struct node *)b)->task;
    return (first > second) - (first < second);
}

static void name_predecessor(const struct node *node, const struct node *victim) {
    if (node->task->definition)
        error_format("%s waits for '%s'%s", ce_error(NULL), task_caption(node->task),
                     node == victim ? "" : ", which");
}

/* The path from `first` to `last` is closed by `slot`. A cohort's closer must outlast its members, so the
 * edge from one is left, and the edge before it is cut. */
static void cut_cycle(struct search *search, const struct node *first, const struct node *last, edge *slot) {
    struct ce_task *nobody = task_create(&search->spawner->stock, search->spawner->scope,
                                         NULL); /* never spawned, so it can take the edge */
    if (!nobody)
        return;
    const struct node *victim = !first->task->definition && task_is_member(last->task) ? last : first;
    error_format("a cycle: task '%s'", task_caption(victim->task));
    for (const struct node *node = victim == first ? last : last->caller;
         node != first && strlen(ce_error(NULL)) < ERROR_BYTES - 1; node = node->caller)
        name_predecessor(node, victim);
    name_predecessor(victim, victim);
    failure_raise(victim->task, CE_ERR_DEADLOCK);
    atomic_store_explicit(victim == first ? slot : last->entrance, nobody, memory_order_relaxed);
    search->has_found = true;
    if (!graph_unblock(victim->task))
        return;
    if (!victim->task->definition) { /* a worker has to end it, and will find it failed */
        victim->task->job.kind = JOB_PLAIN;
        victim->task->job.seat = search->spawner->own_seat;
    }
    search->suspicion->receive(search->suspicion->context, &victim->task->job);
}

static struct node *enter(struct search *search, struct node *node, struct node *caller) {
    uint32_t state = task_state(node->task);
    node->walk = successors_of(node->task, state & TASK_ENDED ? 0 : state);
    node->caller = caller;
    node->visit = ON_PATH;
    node->is_held = caller ? caller->is_held : !task_is_spawned(node->task);
    node->leads_to_awaited = node->task == search->awaited;
    return node;
}

static void explore(struct search *search, struct node *root) {
    for (struct node *node = enter(search, root, NULL); node;) {
        edge *slot = successor_next(&node->walk);
        if (!slot) {
            node->visit = DONE;
            if (node->caller)
                node->caller->leads_to_awaited |= node->leads_to_awaited;
            node = node->caller;
            continue;
        }
        struct node *next = bsearch(&(struct node){.task = edge_target(slot)}, search->nodes, search->count,
                                    sizeof *next, by_task);
        if (next && next->visit == UNSEEN) {
            next->entrance = slot;
            node = enter(search, next, node);
        } else if (next && next->visit == ON_PATH) {
            cut_cycle(search, next, node, slot);
        } else if (next) {
            node->leads_to_awaited |= next->leads_to_awaited;
        }
    }
}

/* A post may spawn what the waiting thread has created, and so may that of a host task's child. */
static bool has_post_to_come(const struct search *search) {
    for (const struct node *node = search->nodes; node < search->nodes + search->count; node++)
        if (!node->is_held && !(task_state(node->task) & TASK_ENDED) &&
            (task_has_post(node->task) || task_is_host(node->task)))
            return true;
    return false;
}

static void fail_if_never_spawned(struct search *search, struct ce_task *task) {
    if (task_is_spawned(task) || search->suspicion->may_be_spawned(search->suspicion->context, task))
        return;
    if (search->awaited->definition)
        error_format("it was never spawned, and task '%s' waits for it", task_caption(search->awaited));
    else
        error_format("it was never spawned");
    failure_refuse(task, CE_ERR_DEADLOCK);
    task->job.seat = search->spawner->own_seat;
    search->has_found = true;
    if (scope_admit(search->spawner, search->spawner->scope, task))
        search->suspicion->receive(search->suspicion->context, &task->job);
}

RARE bool deadlock_resolve(struct spawner *spawner, const struct ce_task *awaited,
                           const struct suspicion *suspicion) {
    const struct scope *scope = spawner->scope;
    size_t count = scope->count;
    struct search search = {suspicion, spawner, awaited, calloc(count, sizeof(struct node)), count, false};
    if (!search.nodes)
        return false; /* the wait tries again later */
    for (size_t i = 0; i < count; i++)
        search.nodes[i].task = scope->tasks[i];
    qsort(search.nodes, count, sizeof *search.nodes, by_task);
    for (int spawned = 0; spawned <= 1; spawned++)
        for (size_t i = 0; i < count; i++)
            if (search.nodes[i].visit == UNSEEN && task_is_spawned(search.nodes[i].task) == spawned)
                explore(&search, &search.nodes[i]);
    bool may_yet_be_spawned = has_post_to_come(&search);
    for (size_t i = 0; i < count && !may_yet_be_spawned; i++)
        if (search.nodes[i].leads_to_awaited)
            fail_if_never_spawned(&search, search.nodes[i].task);
    free(search.nodes);
    return search.has_found;
}
