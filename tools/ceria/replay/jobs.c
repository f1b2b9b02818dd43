#include "simulation.h"

#include <inttypes.h>

static void free_job(Simulation *simulation, Job *job) {
    job->next = simulation->free_jobs;
    simulation->free_jobs = job;
}

Job *new_job(Simulation *simulation, uint32_t node) {
    if (!simulation->free_jobs) {
        Job *block = allocate(JOBS_PER_BLOCK, sizeof *block);
        APPEND(simulation->job_blocks, block);
        for (int i = JOBS_PER_BLOCK - 1; i > 0; i--)
            free_job(simulation, &block[i]);
        free_job(simulation, block);
    }
    Job *job = simulation->free_jobs;
    simulation->free_jobs = job->next;
    *job = (Job){.node = node, .part = job, .range.end = 1, .units = 1, .users = 1};
    simulation->nodes[node].unmet++;
    return job;
}

void give_to_policy(Simulation *simulation, const Runner *by, Job *job) {
    const Node *node = node_of(simulation, job);
    const Task *task = task_of(simulation, node);
    const Job *part = job->part;
    int64_t first = portion(node->indices, part->range.first, part->units);
    job->public = (ce_job){
        .name = task->name->text,
        .priority = task->priority,
        .indices = portion(node->indices, part->range.end, part->units) - first,
        .bytes = (uint64_t)portion((int64_t)task->bytes, part->range.end - part->range.first, part->units),
        .input = task->input ? task->input + (uint64_t)first : 0,
        .output = task->output ? task->output + (uint64_t)first : 0,
        .serial = simulation->readied++,
        .stolen_from = CE_NO_WORKER};
    job->is_with_policy = job->is_from_policy = simulation->has_news = true;
    simulation->with_policy++;
    simulation->machine->policy->ready(simulation->policy_state, by->worker, &job->public);
}

/* The one runner that may run the node, or NULL. */
static Runner *place_of(Simulation *simulation, const Node *node) {
    if (node->kind == NODE_THREAD)
        return &simulation->runners[node->lane];
    if (node->lane >= simulation->first_recorded_device)
        return runner_of_worker(simulation, simulation->machine->workers) +
               (node->lane - simulation->first_recorded_device);
    const Task *task = task_of(simulation, node);
    if (node->kind == NODE_POST || is_placed_on_ppe(task))
        return simulation->runners;
    uint32_t spe = placed_spe(task);
    if (spe < (uint32_t)simulation->machine->workers)
        return runner_of_worker(simulation, (int)spe);
    if (spe != NONE)
        simulation->has_failed = !fail(
            simulation->problem, "task '%s' is placed on SPE %" PRIu32 ", so it needs %" PRIu32 " workers",
            task->name->text, spe, spe + 1);
    return NULL;
}

static void start_work(Simulation *simulation, uint32_t index, const Runner *by, Runner *pinned_to) {
    const Node *node = &simulation->graph->nodes.at[index];
    Runner *place = place_of(simulation, node);
    if (place || pinned_to)
        pin_job(simulation, place ? place : pinned_to, new_job(simulation, index));
    else if (node->is_divisible && simulation->machine->workers > 1)
        launch(simulation, index, by);
    else
        give_to_policy(simulation, by, new_job(simulation, index));
}

static void leave_window(Simulation *simulation) {
    if (--simulation->pending != simulation->window / 2 || simulation->held_spawners == 0)
        return;
    for (uint32_t i = 0; i < simulation->thread_count; i++)
        wake(simulation, &simulation->runners[i]);
}

static void end_node(Simulation *simulation, uint32_t index) {
    const Node *node = &simulation->graph->nodes.at[index];
    simulation->nodes[index].has_ended = true;
    simulation->ended_nodes++;
    if (node->leaves_window)
        leave_window(simulation);
    for (uint32_t i = simulation->nodes[index].first_waiter; i != NONE; i = simulation->waiters.at[i].next)
        wake(simulation, &simulation->runners[simulation->waiters.at[i].runner]);
    for (uint32_t i = 0; i < node->successor_count; i++) {
        uint32_t successor = simulation->graph->successors[node->first_successor + i];
        if (--simulation->nodes[successor].unmet == 0)
            APPEND(simulation->released, successor);
    }
}

/* A join ends at once, and adds its own successors to the list. */
static void start_released(Simulation *simulation, Runner *by) {
    for (uint32_t i = 0; i < simulation->released.count; i++) {
        uint32_t node = simulation->released.at[i];
        if (simulation->graph->nodes.at[node].kind == NODE_JOIN)
            end_node(simulation, node);
        else
            start_work(simulation, node, by, simulation->nodes[node].pinned_to);
    }
    simulation->released.count = 0;
}

void start_node(Simulation *simulation, uint32_t node, Runner *by) {
    APPEND(simulation->released, node);
    start_released(simulation, by);
}

void end_job(Simulation *simulation, Runner *runner, Job *job) {
    uint32_t node = job->node;
    Job *part = job->part;
    if (job != part)
        free_job(simulation, job);
    if (--part->users == 0) {
        simulation->nodes[node].unfinished_parts--;
        free_job(simulation, part);
    }
    if (--simulation->nodes[node].unmet > 0)
        return;
    end_node(simulation, node);
    start_released(simulation, runner);
}

void tell_policy_of_end(Simulation *simulation, Runner *runner, Frame *frame) {
    const ce_policy *policy = simulation->machine->policy;
    if (!frame->job->is_from_policy || !policy->ended)
        return;
    frame->job->is_from_policy = false;
    simulation->has_news = true;
    policy->ended(simulation->policy_state, runner->worker, &frame->job->public,
                  simulation->now - frame->start);
}

static void note_steal(Simulation *simulation, const Runner *thief, const Job *job) {
    int victim = job->public.stolen_from;
    if (victim < 0 || victim >= simulation->machine->workers || victim == thief->worker)
        return;
    simulation->prediction.steals++;
    Event steal = {.category = EVENT_STEAL,
                   .name = simulation->steal_name,
                   .id = task_of(simulation, node_of(simulation, job))->id,
                   .amount = lane_of(simulation, runner_of_worker(simulation, victim)) + 1};
    log_event(simulation, thief, steal, simulation->now);
}

static Job *ask_policy(Simulation *simulation, const Runner *runner) {
    const ce_policy *policy = simulation->machine->policy;
    Job *job = simulation->with_policy ? (Job *)policy->next(simulation->policy_state, runner->worker) : NULL;
    if (!job)
        return NULL;
    if (!job->is_with_policy) {
        simulation->has_failed =
            !fail(simulation->problem, "policy '%s' gave out one job twice", policy->name);
        return NULL;
    }
    job->is_with_policy = false;
    simulation->with_policy--;
    note_steal(simulation, runner, job);
    return job;
}

Job *take_job(Simulation *simulation, Runner *runner) {
    Job *job = take_pinned(simulation, runner);
    if (job || !may_take_jobs(simulation, runner) || (job = take_from_aside(simulation, runner)))
        return job;
    while ((job = ask_policy(simulation, runner)) && !may_run(simulation, runner, job))
        set_aside(simulation, job);
    return job;
}
