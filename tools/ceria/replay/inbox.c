/* The jobs that wait outside the policy, by the rules of core/cpu/inbox.h: the thread of a waiting task runs
 * no host tasks but that task's descendants, and forks of the same task. */
#include "simulation.h"

static void queue_add(Queue *queue, Job *job) {
    job->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
}

static Job *queue_take(Queue *queue) {
    Job *job = queue->first;
    if (job)
        queue->first = job->next;
    return job;
}

static bool is_host(const Simulation *simulation, const Node *node) {
    return node->kind == NODE_TASK && simulation->workload->work[node->task].abilities & IS_HOST;
}

/* The node that spawned this one, or NONE at the top level. */
static uint32_t parent_of(const Simulation *simulation, uint32_t index) {
    const Node *node = &simulation->graph->nodes.at[index];
    return node->task == NONE ? NONE : simulation->parents[node->task];
}

/* The node of the task that waits on top of the runner's stack, or NONE. */
static uint32_t waiting_task(const Simulation *simulation, const Runner *runner) {
    const Frame *frame = top_frame(runner);
    return frame && node_of(simulation, frame->job)->kind == NODE_TASK ? frame->job->node : NONE;
}

static bool descends_from(const Simulation *simulation, uint32_t node, uint32_t ancestor) {
    while (node != NONE && node != ancestor)
        node = parent_of(simulation, node);
    return node == ancestor;
}

void pin_job(Simulation *simulation, Runner *runner, Job *job) {
    bool is_on_device = node_of(simulation, job)->lane >= simulation->first_recorded_device;
    bool is_child = !is_on_device && parent_of(simulation, job->node) != NONE;
    queue_add(is_child ? &runner->children : &runner->top_level, job);
    wake(simulation, runner);
}

Job *take_pinned(const Simulation *simulation, Runner *runner) {
    if (runner->children.first)
        return queue_take(&runner->children);
    const Job *first = runner->top_level.first;
    if (first && waiting_task(simulation, runner) != NONE &&
        (node_of(simulation, first)->kind == NODE_POST || is_host(simulation, node_of(simulation, first))))
        return NULL;
    return queue_take(&runner->top_level);
}

/* The task of the program's that a node is, or is a fork of. */
static uint32_t host_of(const Simulation *simulation, uint32_t node) {
    while (node != NONE && simulation->workload->work[simulation->graph->nodes.at[node].task].is_fork)
        node = parent_of(simulation, node);
    return node;
}

bool may_run(const Simulation *simulation, const Runner *runner, const Job *job) {
    uint32_t waiting = waiting_task(simulation, runner);
    return waiting == NONE || !is_host(simulation, node_of(simulation, job)) ||
           descends_from(simulation, job->node, waiting) ||
           host_of(simulation, job->node) == host_of(simulation, waiting);
}

/* An idle worker that may run the job, or NULL: one without a task, or else one in which an ancestor waits.
 */
static Runner *taker_of(const Simulation *simulation, const Job *job) {
    const Crew *crew = simulation->crews;
    int worker = holders_next(&crew->taskless, 0, crew->public.workers);
    if (worker < crew->public.workers && !stands_by(simulation, &crew->workers[worker]))
        return &crew->workers[worker];
    for (uint32_t node = job->node; (node = parent_of(simulation, node)) != NONE;) {
        Runner *runner = simulation->nodes[node].runner;
        if (runner->is_idle && waiting_task(simulation, runner) == node && may_take_jobs(simulation, runner))
            return runner;
    }
    return NULL;
}

/* Of the children of `parent`, or of the top level for NONE, the first that leads to a job set aside. */
static uint32_t *leads_of(Simulation *simulation, uint32_t parent) {
    return parent == NONE ? &simulation->aside.first_lead : &simulation->nodes[parent].first_lead;
}

static void add_leads(Simulation *simulation, uint32_t node) {
    while (node != NONE && !simulation->nodes[node].is_lead) {
        uint32_t parent = parent_of(simulation, node), *first = leads_of(simulation, parent);
        simulation->nodes[node].is_lead = true;
        simulation->nodes[node].next_lead = *first;
        *first = node;
        node = parent;
    }
}

static void drop_first_lead(Simulation *simulation, uint32_t parent) {
    uint32_t *first = leads_of(simulation, parent);
    simulation->nodes[*first].is_lead = false;
    *first = simulation->nodes[*first].next_lead;
}

/* Follows the leads down from `top`, and drops those that turn out to lead nowhere. */
static Job *take_descendant(Simulation *simulation, uint32_t top) {
    for (uint32_t at = top;;) {
        uint32_t child = *leads_of(simulation, at);
        if (child == NONE && at == top)
            return NULL;
        if (child == NONE) {
            at = parent_of(simulation, at);
            drop_first_lead(simulation, at);
            continue;
        }
        Job *job = simulation->nodes[child].aside;
        simulation->nodes[child].aside = NULL;
        if (job)
            return job;
        at = child;
    }
}

void set_aside(Simulation *simulation, Job *job) {
    simulation->aside.count++;
    if (parent_of(simulation, job->node) == NONE) {
        queue_add(&simulation->aside.top_level, job);
    } else {
        simulation->nodes[job->node].aside = job;
        add_leads(simulation, job->node);
    }
    Runner *taker = taker_of(simulation, job);
    if (taker)
        wake(simulation, taker);
}

Job *take_from_aside(Simulation *simulation, const Runner *runner) {
    if (simulation->aside.count == 0 || runner->crew != simulation->crews)
        return NULL;
    uint32_t waiting = waiting_task(simulation, runner);
    Job *job = take_descendant(simulation, waiting);
    if (!job && waiting == NONE)
        job = queue_take(&simulation->aside.top_level);
    simulation->aside.count -= job != NULL;
    return job;
}
