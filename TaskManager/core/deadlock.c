/* A depth-first search of the pending graph. Workers go on meanwhile: what is stuck stays stuck. */
#include "core/deadlock.h"

#include "core/dispatch.h"
#include "core/graph.h"
#include "os/bystanders.h"

#include <string.h>

enum mark { UNSEEN, ON_PATH, DONE };

struct node {
    struct ce_task *task;
    struct successor_walk walk;
    struct node *caller;
    enum mark mark;
    bool leads_to_awaited;
    bool is_held; /* by an unspawned task */
};

struct search {
    struct worker *self;
    struct scope *scope;
    const struct ce_task *awaited;
    struct node *nodes; /* by address */
    size_t count;
    int64_t waited_ns;
    bool others_may_act, has_found;
};

static int by_task(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const struct node *)a)->task,
              second = (uintptr_t)((const struct node *)b)->task;
    return (first > second) - (first < second);
}

static void let_go(struct search *search, struct ce_task *task) {
    if (dispatch_from_scope(search->self, search->scope, &task->job))
        dispatch_announce(search->self->tm);
}

/* The path from `first` to `last` is closed by `slot`. */
static void cut_cycle(struct search *search, const struct node *first, const struct node *last, edge *slot) {
    struct ce_task *nobody = task_create(search->self, NULL); /* never spawned, so it can take the edge */
    if (!nobody)
        return;
    error_format("a cycle: task '%s'", task_name(first->task));
    for (const struct node *node = last; strlen(ce_error(NULL)) < ERROR_BYTES - 1; node = node->caller) {
        if (node->task->definition)
            error_format("%s waits for '%s'%s", ce_error(NULL), task_name(node->task),
                         node == first ? "" : ", which");
        if (node == first)
            break;
    }
    failure_raise(first->task, CE_ERR_DEADLOCK);
    atomic_store_explicit(slot, nobody, memory_order_relaxed);
    search->has_found = true;
    if (!graph_unblock(first->task))
        return;
    if (!first->task->definition) { /* a worker has to end it, and will find it failed */
        first->task->job.kind = JOB_PLAIN;
        first->task->job.seat = (int16_t)(worker_pins_children(search->self) ? search->self->seat : ANY_SEAT);
    }
    let_go(search, first->task);
}

static struct node *enter(struct search *search, struct node *node, struct node *caller) {
    uint32_t state = task_state(node->task);
    node->walk = successors_of(node->task, state & TASK_ENDED ? 0 : state);
    node->caller = caller;
    node->mark = ON_PATH;
    node->is_held = caller ? caller->is_held : !task_is_spawned(node->task);
    node->leads_to_awaited = node->task == search->awaited;
    return node;
}

static void explore(struct search *search, struct node *root) {
    for (struct node *node = enter(search, root, NULL); node;) {
        edge *slot = successor_next(&node->walk);
        if (!slot) {
            node->mark = DONE;
            if (node->caller)
                node->caller->leads_to_awaited |= node->leads_to_awaited;
            node = node->caller;
            continue;
        }
        struct node *next = bsearch(&(struct node){.task = edge_target(slot)}, search->nodes, search->count,
                                    sizeof *next, by_task);
        if (next && next->mark == UNSEEN)
            node = enter(search, next, node);
        else if (next && next->mark == ON_PATH)
            cut_cycle(search, next, node, slot);
        else if (next)
            node->leads_to_awaited |= next->leads_to_awaited;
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

static bool may_be_spawned_by_others(const struct search *search, const struct ce_task *task) {
    const struct worker *creator = task->job.creator;
    return creator != search->self && search->others_may_act &&
           !(search->waited_ns >= search->self->tm->patience_ns / ORPHAN_PATIENCE_DIVISOR &&
             bystander_has_ended(creator->thread_id));
}

static void fail_if_never_spawned(struct search *search, struct ce_task *task) {
    struct worker *self = search->self;
    if (task_is_spawned(task) || may_be_spawned_by_others(search, task))
        return;
    if (search->awaited->definition)
        error_format("it was never spawned, and task '%s' waits for it", task_name(search->awaited));
    else
        error_format("it was never spawned");
    failure_refuse(task, CE_ERR_DEADLOCK);
    task->job.seat = (int16_t)(worker_pins_children(search->self) ? self->seat : ANY_SEAT);
    search->has_found = true;
    if (scope_admit(search->scope, task))
        let_go(search, task);
}

RARE bool deadlock_resolve(struct worker *self, struct scope *scope, const struct ce_task *awaited,
                           int64_t waited_ns) {
    size_t count = scope->count;
    struct search search = {
        self, scope, awaited, calloc(count, sizeof(struct node)), count, .waited_ns = waited_ns};
    if (!search.nodes)
        return false; /* the wait tries again later */
    for (size_t i = 0; i < count; i++)
        search.nodes[i].task = scope->tasks[i];
    qsort(search.nodes, count, sizeof *search.nodes, by_task);
    for (int spawned = 0; spawned <= 1; spawned++)
        for (size_t i = 0; i < count; i++)
            if (search.nodes[i].mark == UNSEEN && task_is_spawned(search.nodes[i].task) == spawned)
                explore(&search, &search.nodes[i]);
    bool may_yet_be_spawned = has_post_to_come(&search);
    search.others_may_act = !self->tm->is_closing && worker_others_may_act(self->tm, false);
    for (size_t i = 0; i < count && !may_yet_be_spawned; i++)
        if (search.nodes[i].leads_to_awaited)
            fail_if_never_spawned(&search, search.nodes[i].task);
    free(search.nodes);
    return search.has_found;
}
