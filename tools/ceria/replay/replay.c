#include "simulation.h"

#include <inttypes.h>

/* All workers are on one NUMA node. */
static int distance(const ce_machine *machine, int from, int to) {
    return 1;
}

static int64_t now_ns(const ce_machine *machine) {
    return ((const Simulation *)machine)->now;
}

void schedule(Simulation *simulation, double delay_ns, Appointment *appointment) {
    if (delay_ns > (double)(MAX_TRACE_NS - simulation->now)) {
        simulation->has_failed = !fail(simulation->problem, "the replay would last more than 11 days");
        return;
    }
    struct heap_item item = {simulation->now + (int64_t)(delay_ns + 0.5), simulation->appointments++,
                             appointment};
    if (!heap_add(&simulation->agenda, item))
        simulation->has_failed = !fail(simulation->problem, "out of memory");
}

static void create_runners(Simulation *simulation) {
    const Trace *trace = simulation->graph->trace;
    FOR_EACH (lane, trace->lanes) {
        simulation->thread_count += lane->kind <= LANE_THREAD;
        simulation->first_recorded_device += is_cpu_lane(lane);
    }
    int workers = simulation->machine->workers;
    simulation->runner_count =
        simulation->thread_count + (uint32_t)workers + trace->lanes.count - simulation->first_recorded_device;
    simulation->runners = allocate(simulation->runner_count, sizeof(Runner));
    for (uint32_t i = 0; i < simulation->runner_count; i++)
        simulation->runners[i] = (Runner){.worker = CE_NO_WORKER, .is_idle = true};
    for (int worker = 0; worker < workers; worker++) {
        runner_of_worker(simulation, worker)->worker = worker;
        holders_set(&simulation->idle, worker, true);
        holders_set(&simulation->taskless, worker, true);
    }
}

static void start_nodes(Simulation *simulation) {
    const Graph *graph = simulation->graph;
    simulation->tiny_launches = allocate(graph->trace->name_count, sizeof *simulation->tiny_launches);
    simulation->parents = allocate(graph->trace->tasks.count, sizeof *simulation->parents);
    for (uint32_t i = 0; i < graph->trace->tasks.count; i++)
        simulation->parents[i] = NONE;
    simulation->nodes = allocate(graph->nodes.count, sizeof(NodeState));
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        simulation->nodes[i] =
            (NodeState){.unmet = graph->nodes.at[i].predecessors, .first_waiter = NONE, .first_lead = NONE};
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.at[i].predecessors == 0)
            start_node(simulation, i, simulation->runners);
}

/* As in the runtime, a full window in which nothing can run doubles. */
static bool widen_window(Simulation *simulation) {
    if (simulation->with_policy > 0 || simulation->held_spawners == 0 || simulation->window > UINT32_MAX * 2L)
        return false;
    simulation->window *= 2;
    for (uint32_t i = 0; i < simulation->thread_count; i++)
        wake(simulation, &simulation->runners[i]);
    return true;
}

static bool report_loss(const Simulation *simulation) {
    const Job *oldest = NULL;
    FOR_EACH (block, simulation->job_blocks)
        for (const Job *job = *block; job < *block + JOBS_PER_BLOCK; job++)
            if (job->is_with_policy && (!oldest || job->public.serial < oldest->public.serial))
                oldest = job;
    return fail(simulation->problem, "policy '%s' lost %" PRIu64 " of its jobs, first of task '%s'",
                simulation->machine->policy->name, simulation->with_policy,
                oldest ? task_of(simulation, node_of(simulation, oldest))->name->text : "");
}

static bool simulate(Simulation *simulation) {
    start_nodes(simulation);
    while (!simulation->has_failed && (simulation->agenda.count > 0 || widen_window(simulation))) {
        if (simulation->agenda.count == 0)
            continue;
        struct heap_item first = heap_remove(&simulation->agenda, 0);
        const Appointment *appointment = first.value;
        simulation->now = first.key;
        appointment->action(simulation, appointment->runner);
        if (simulation->has_news)
            offer_jobs(simulation);
    }
    if (simulation->has_failed)
        return false;
    if (simulation->with_policy > 0)
        return report_loss(simulation);
    return simulation->ended_nodes == simulation->graph->nodes.count ||
           fail(simulation->problem, "the replay is stuck: a task waits for one that is not its child");
}

static void free_simulation(Simulation *simulation) {
    for (uint32_t i = 0; i < simulation->runner_count; i++) {
        free(simulation->runners[i].frames.at);
        free(simulation->runners[i].commands.at);
    }
    FOR_EACH (block, simulation->job_blocks)
        free(*block);
    free(simulation->job_blocks.at);
    free(simulation->runners);
    free(simulation->nodes);
    free(simulation->parents);
    free(simulation->tiny_launches);
    free(simulation->agenda.items);
    free(simulation->released.at);
    free(simulation->waiters.at);
}

bool replay(const Graph *graph, const Machine *machine, Prediction *prediction, Trace *log,
            Problem *problem) {
    int usual_window = WINDOW_PER_WORKER * machine->workers;
    Simulation simulation = {.public = {.workers = machine->workers,
                                        .seed = (uint64_t)machine->seed,
                                        .distance = distance,
                                        .now_ns = now_ns},
                             .graph = graph,
                             .machine = machine,
                             .problem = problem,
                             .window = machine->window             ? machine->window
                                       : usual_window > MIN_WINDOW ? usual_window
                                                                   : MIN_WINDOW,
                             .aside.first_lead = NONE,
                             .first_ns = INT64_MAX,
                             .log = log};
    create_runners(&simulation);
    log_open(&simulation);
    simulation.policy_state = machine->policy->open(&simulation.public);
    bool is_done = simulation.policy_state ? simulate(&simulation)
                                           : fail(problem, "policy '%s' cannot start", machine->policy->name);
    if (simulation.policy_state)
        machine->policy->close(simulation.policy_state);
    *prediction = simulation.prediction;
    prediction->elapsed_ns =
        simulation.last_ns > simulation.first_ns ? simulation.last_ns - simulation.first_ns : 0;
    free_simulation(&simulation);
    return is_done;
}
