/* The jobs that wait outside the policy, by the rules of core/cpu/inbox.h: the thread of a waiting task runs
 * no host tasks but that task's descendants. */
#include "simulation.h"

static void queue_add(Queue *queue, Job *job) {
    job->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
}

static Job *take_at(Job **link) {
    Job *job = *link;
    if (job)
        *link = job->next;
    return job;
}

/* A trace shows that a task is a host task only if it spawns or waits. */
static bool is_host(const Simulation *simulation, const Node *node) {
    if (node->kind != NODE_TASK || node->step_count == 0)
        return false;
    return category_of(simulation, step_at(simulation, node->first_step)) <= EVENT_WAIT;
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
        return take_at(&runner->children.first);
    const Job *first = runner->top_level.first;
    if (first && waiting_task(simulation, runner) != NONE &&
        (node_of(simulation, first)->kind == NODE_POST || is_host(simulation, node_of(simulation, first))))
        return NULL;
    return take_at(&runner->top_level.first);
}

bool may_run(const Simulation *simulation, const Runner *runner, const Job *job) {
    uint32_t waiting = waiting_task(simulation, runner);
    return waiting == NONE || !is_host(simulation, node_of(simulation, job)) ||
           descends_from(simulation, job->node, waiting);
}

/* An idle worker that may run the job, or NULL: one without a task, or else one in which an ancestor waits.
 */
static Runner *taker_of(const Simulation *simulation, const Job *job) {
    int workers = simulation->machine->workers, worker = holders_next(&simulation->taskless, 0, workers);
    if (worker < workers && !stands_by(simulation, runner_of_worker(simulation, worker)))
        return runner_of_worker(simulation, worker);
    for (uint32_t node = job->node; (node = parent_of(simulation, node)) != NONE;) {
        Runner *runner = simulation->nodes[node].runner;
        if (runner->is_idle && waiting_task(simulation, runner) == node && may_take_jobs(simulation, runner))
            return runner;
    }
    return NULL;
}

void set_aside(Simulation *simulation, Job *job) {
    Aside *aside = &simulation->aside;
    if (parent_of(simulation, job->node) == NONE) {
        queue_add(&aside->top_level, job);
    } else {
        job->aside_number = ++aside->added_children;
        job->next = aside->children;
        aside->children = job;
    }
    Runner *taker = taker_of(simulation, job);
    if (taker)
        wake(simulation, taker);
}

Job *take_from_aside(Simulation *simulation, const Runner *runner) {
    Aside *aside = &simulation->aside;
    Frame *frame = top_frame(runner);
    if (!frame)
        return take_at(aside->children ? &aside->children : &aside->top_level.first);
    for (Job **link = &aside->children; *link && (*link)->aside_number > frame->seen_aside;
         link = &(*link)->next)
        if (may_run(simulation, runner, *link))
            return take_at(link);
    frame->seen_aside = aside->added_children;
    return NULL;
}
