#include "simulation.h"

#include "tuning.h"

#include <inttypes.h>

static void free_job(Simulation *simulation, Job *job) {
    job->next = simulation->free_jobs;
    simulation->free_jobs = job;
}

static Job *new_job(Simulation *simulation, uint32_t node) {
    if (!simulation->free_jobs) {
        Job *block = allocate(JOBS_PER_BLOCK, sizeof *block);
        APPEND(simulation->job_blocks, block);
        for (int i = JOBS_PER_BLOCK - 1; i > 0; i--)
            free_job(simulation, &block[i]);
        free_job(simulation, block);
    }
    Job *job = simulation->free_jobs;
    simulation->free_jobs = job->next;
    *job = (Job){.node = node, .part = job, .end = 1, .units = 1, .crew = 1};
    simulation->nodes[node].unmet++;
    return job;
}

static void give_to_policy(Simulation *simulation, const Runner *by, Job *job) {
    const Node *node = node_of(simulation, job);
    const Task *task = task_of(simulation, node);
    const Job *part = job->part;
    int64_t first = portion(node->indices, part->first, part->units);
    job->public =
        (ce_job){.name = task->name->text,
                 .priority = task->priority,
                 .indices = portion(node->indices, part->end, part->units) - first,
                 .bytes = (uint64_t)portion((int64_t)task->bytes, part->end - part->first, part->units),
                 .input = task->input ? task->input + (uint64_t)first : 0,
                 .output = task->output ? task->output + (uint64_t)first : 0,
                 .serial = simulation->readied++,
                 .stolen_from = CE_NO_WORKER};
    job->is_with_policy = job->is_from_policy = simulation->has_news = true;
    simulation->with_policy++;
    simulation->machine->policy->ready(simulation->policy_state, by->worker, &job->public);
}

static void give_to_runner(Simulation *simulation, Runner *runner, Job *job) {
    *(runner->inbox ? &runner->inbox_end->next : &runner->inbox) = job;
    runner->inbox_end = job;
    wake(simulation, runner);
}

/* A script with DMA is cut between its strips, which each have a wait before them and one after. */
static int64_t count_units(const Graph *graph, const Node *node) {
    if (node->step_count == 0)
        return node->indices;
    int64_t waits = 0;
    for (uint32_t i = 0; i < node->step_count; i++) {
        uint32_t event = graph->steps.at[node->first_step + i].event;
        waits += event != NONE && graph->trace->events.at[event].category == EVENT_DMA_WAIT;
    }
    return waits < 2 ? 1 : waits / 2 < node->indices ? waits / 2 : node->indices;
}

/* As the runtime does: one part for each worker, if the parts are worth it. */
static void cut(Simulation *simulation, uint32_t index, const Runner *by) {
    const Machine *machine = simulation->machine;
    const Node *node = &simulation->graph->nodes.at[index];
    int64_t units = count_units(simulation->graph, node);
    int64_t parts = units < machine->workers ? units : machine->workers;
    double worthwhile = (double)node->work_ns / machine->speed / WORTHWHILE_PART_NS;
    if (node->step_count == 0 && worthwhile < (double)parts)
        parts = worthwhile < 1 ? 1 : (int64_t)worthwhile;
    for (int64_t i = 0; i < parts; i++) {
        Job *job = new_job(simulation, index);
        job->first = portion(units, i, parts);
        job->end = portion(units, i + 1, parts);
        job->units = units;
        give_to_policy(simulation, by, job);
    }
}

void share_part(Simulation *simulation, Runner *runner, Job *part) {
    Job *job = new_job(simulation, part->node);
    job->part = part;
    part->crew++;
    give_to_policy(simulation, runner, job);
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
        give_to_runner(simulation, place ? place : pinned_to, new_job(simulation, index));
    else if (node->is_divisible && simulation->machine->workers > 1)
        cut(simulation, index, by);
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
    if (--part->crew == 0)
        free_job(simulation, part);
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

static bool may_ask_policy(const Simulation *simulation, const Runner *runner) {
    const Machine *machine = simulation->machine;
    bool stands_by =
        runner->worker == machine->workers - 1 && !machine->has_spare_core && !simulation->runners->is_idle;
    return runner->worker != CE_NO_WORKER && simulation->with_policy > 0 && !stands_by &&
           runner->unrelated_frames < MAX_UNRELATED_FRAMES;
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

Job *take_job(Simulation *simulation, Runner *runner) {
    Job *job = runner->inbox;
    if (job) {
        runner->inbox = job->next;
        return job;
    }
    const ce_policy *policy = simulation->machine->policy;
    if (!may_ask_policy(simulation, runner) ||
        !(job = (Job *)policy->next(simulation->policy_state, runner->worker)))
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
