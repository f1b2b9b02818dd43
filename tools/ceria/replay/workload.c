#include "workload.h"

#include "times.h"

static Work work_of(const Trace *trace, const Task *task) {
    Work work = {.abilities = HAS_CPU | HAS_GPU, .first_commuter = NONE};
    FOR_EACH_TERM (head, trace, task) {
        enum term term = term_of(head);
        work.abilities &= term == TERM_GPU ? ~HAS_CPU : term == TERM_CPU ? ~HAS_GPU : ~0;
        work.abilities |= term == TERM_HOST    ? IS_HOST
                          : term == TERM_STORE ? NEEDS_STORE
                          : term == TERM_ONCE  ? RUNS_ONCE
                                               : 0;
        work.is_fork |= term == TERM_FORK;
    }
    return work;
}

/* An older trace does not say which are host tasks, but shows those that spawn or wait. */
static bool acts_as_host(const Graph *graph, const Node *node) {
    for (uint32_t i = 0; i < node->step_count; i++) {
        uint32_t event = graph->steps.at[node->first_step + i].event;
        if (event == NONE || graph->trace->events.at[event].category <= EVENT_WAIT)
            return true;
    }
    return false;
}

static void find_abilities(Workload *workload) {
    const Trace *trace = workload->trace;
    FOR_EACH (node, workload->graph->nodes) {
        if (node->kind != NODE_TASK)
            continue;
        Work *work = &workload->work[node->task];
        bool is_one_of_many = work->abilities && trace->declares;
        if (!work->abilities)
            *work = work_of(trace, trace->declares ? &trace->tasks.at[node->task] : &(Task){0});
        if (work->abilities & IS_HOST || is_one_of_many || acts_as_host(workload->graph, node))
            work->abilities = HAS_CPU | IS_HOST;
        else if (!(work->abilities & HAS_GPU))
            work->abilities |= HAS_CPU;
    }
}

static void drop_version(Work *work, int version) {
    work->untimed |= work->abilities & version;
    work->abilities &= ~version;
}

/* For a task that a device ran, or some of it. */
static void give_cpu_time(Node *node, const Task *task, Work work, int64_t ns) {
    node->tail_ns += ns > node->work_ns ? ns - node->work_ns : 0;
    node->work_ns = ns > node->work_ns ? ns : node->work_ns;
    node->indices = work.abilities & RUNS_ONCE || task->indices < 1 ? 1 : task->indices;
    node->is_divisible = node->indices > 1 && !is_pinned(task);
}

static void find_times(Workload *workload, Run *runs, size_t count) {
    Times times = {0};
    for (size_t i = 1; i < count; i++)
        free(times_add(&times, &runs[i].graph, &runs->trace));
    Timing *own = times_add(&times, &runs->graph, &runs->trace);
    times_finish(&times);
    FOR_EACH (node, workload->graph->nodes) {
        if (node->kind != NODE_TASK || workload->work[node->task].abilities & IS_HOST)
            continue;
        const Task *task = &workload->trace->tasks.at[node->task];
        Work *work = &workload->work[node->task];
        Timing timing = times_complete(&times, workload->trace, task, own[node->task]);
        if (own[node->task].ns[ON_GPU] != NO_TIME && timing.ns[ON_CPU] != NO_TIME)
            give_cpu_time(node, task, *work, timing.ns[ON_CPU]);
        work->gpu_ns = timing.ns[ON_GPU];
        if (timing.ns[ON_CPU] == NO_TIME)
            drop_version(work, HAS_CPU);
        if (timing.ns[ON_GPU] == NO_TIME)
            drop_version(work, HAS_GPU);
    }
    free(own);
    times_free(&times);
}

/* The header counts the workers of all ranks, and on the gpu backend some that were never started. */
static void count_executors(Workload *workload) {
    const Trace *trace = workload->trace;
    int spes = 0;
    workload->ranks = 1;
    FOR_EACH (lane, trace->lanes) {
        if (!trace->declares)
            break;
        spes += lane->kind == LANE_SPE && lane->rank == 0;
        workload->gpus += lane->kind == LANE_GPU && lane->rank == 0;
        if (lane->kind == LANE_SPE && lane->rank >= (uint32_t)workload->ranks && lane->rank < MAX_LANES)
            workload->ranks = (int)lane->rank + 1;
    }
    workload->workers = trace->declares && spes < trace->workers ? spes : trace->workers;
}

static bool has_kernels(const Trace *trace) {
    FOR_EACH (event, trace->events)
        if (event->category == EVENT_TASK && !is_cpu_lane(&trace->lanes.at[event->lane]))
            return true;
    return false;
}

bool workload_make(Workload *workload, Run *runs, size_t count, Problem *problem) {
    const Trace *trace = &runs->trace;
    *workload = (Workload){.trace = trace,
                           .graph = &runs->graph,
                           .work = allocate(trace->tasks.count, sizeof(Work)),
                           .first_edges = trace_first_edges(trace)};
    count_executors(workload);
    if (trace->declares)
        workload->commuters = find_commuters(trace);
    bool has_devices = trace->lanes.count > 0 && !is_cpu_lane(&trace->lanes.at[trace->lanes.count - 1]);
    if (trace->declares && (has_devices || workload->commuters.groups > 0)) {
        workload->graph = &workload->own_graph;
        if (!graph_build(&workload->own_graph, trace, AS_DECLARED, problem))
            return false;
    }
    find_abilities(workload);
    for (uint32_t i = workload->commuters.all.count; i-- > 0;)
        workload->work[workload->commuters.all.at[i].task].first_commuter = i;
    for (size_t i = 0; i < count && trace->declares; i++)
        workload->has_kernels |= has_kernels(&runs[i].trace);
    if (workload->has_kernels)
        find_times(workload, runs, count);
    for (uint32_t i = 0; i < trace->tasks.count && trace->declares && !workload->has_kernels; i++)
        drop_version(&workload->work[i], HAS_GPU);
    for (int kind = 0; kind < LINK_KINDS; kind++)
        workload->rates[kind] = rate_in(runs, count, kind);
    return true;
}

void workload_free(Workload *workload) {
    graph_free(&workload->own_graph);
    free(workload->work);
    free(workload->commuters.all.at);
    free(workload->first_edges);
}

char *workload_name_untimed(const Workload *workload, int version) {
    enum { MOST_NAMES = 4 };
    const Trace *trace = workload->trace;
    bool *is_named = allocate(trace->name_count, sizeof *is_named);
    char *words = NULL;
    for (uint32_t i = 0, names = 0; i < trace->tasks.count && names <= MOST_NAMES; i++) {
        const Name *name = trace->tasks.at[i].name;
        if (!(workload->work[i].untimed & version) || is_named[name->number])
            continue;
        is_named[name->number] = true;
        char *longer = names++ == MOST_NAMES ? new_text("%s and more", words)
                       : words               ? new_text("%s, '%.60s'", words, name->text)
                                             : new_text("'%.60s'", name->text);
        free(words);
        words = longer;
    }
    free(is_named);
    return words;
}
