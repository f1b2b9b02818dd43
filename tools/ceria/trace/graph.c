#include "builder.h"

#include <string.h>

/* What the trace has of one task. */
typedef struct History {
    uint32_t first_event; /* of its slices and transfers, which next_event chains in time order */
    uint32_t cpu_slices, other_events;
    bool is_parent, has_run;
    int64_t start, end; /* of its bodies */
    /* Transfers wait at a gate of their own, since they may start before all its predecessors have ended. */
    uint32_t gate;
    int64_t gate_ns;
} History;

typedef struct Planner {
    Builder builder;
    History *histories;
    uint32_t *next_event;
} Planner;

uint32_t placed_spe(const Task *task) {
    if (!task->place || strncmp(task->place->text, "SPE ", 4) != 0)
        return NONE;
    unsigned long number = strtoul(task->place->text + 4, NULL, 10);
    return number < MAX_LANES ? (uint32_t)number : MAX_LANES;
}

bool is_placed_on_ppe(const Task *task) {
    return task->place && strcmp(task->place->text, "PPE") == 0;
}

uint32_t add_join(Builder *builder, uint32_t task) {
    return APPEND(builder->graph->nodes,
                  (Node){.kind = NODE_JOIN, .task = task, .event = NONE, .lane = NONE});
}

uint32_t add_node(Builder *builder, NodeKind kind, uint32_t event) {
    const Event *first = &builder->trace->events.at[event];
    return builder->node_of[event] = APPEND(
               builder->graph->nodes,
               (Node){.kind = (uint8_t)kind, .task = first->task, .event = event, .lane = first->lane});
}

void add_link(Builder *builder, uint32_t before, uint32_t after) {
    if (before != NONE)
        APPEND(builder->links, (Link){before, after});
}

static bool is_cpu_slice(const Trace *trace, const Event *event) {
    return event->category == EVENT_TASK && is_cpu_lane(&trace->lanes.at[event->lane]);
}

static void mark_parent(Planner *planner, uint64_t id) {
    uint32_t parent = trace_find_task(planner->builder.trace, id);
    if (parent != NONE)
        planner->histories[parent].is_parent = true;
}

static void note_event(Planner *planner, uint32_t index) {
    const Trace *trace = planner->builder.trace;
    const Event *event = &trace->events.at[index];
    if (event->category == EVENT_WAIT)
        mark_parent(planner, (uint64_t)event->amount);
    bool is_part =
        event->category == EVENT_TASK || event->category == EVENT_POST || event->category == EVENT_TRANSFER;
    if (!is_part || event->task == NONE)
        return;
    History *history = &planner->histories[event->task];
    planner->next_event[index] = history->first_event;
    history->first_event = index;
    *(is_cpu_slice(trace, event) ? &history->cpu_slices : &history->other_events) += 1;
    if (event->category != EVENT_TASK)
        return;
    history->start = event->start;
    history->end = history->has_run && history->end > event->end ? history->end : event->end;
    history->has_run = true;
}

static void gather_histories(Planner *planner) {
    const Trace *trace = planner->builder.trace;
    for (uint32_t i = 0; i < trace->tasks.count; i++)
        planner->histories[i] = (History){.first_event = NONE, .gate = NONE};
    FOR_EACH (task, trace->tasks)
        mark_parent(planner, task->parent);
    for (uint32_t i = trace->events.count; i-- > 0;)
        note_event(planner, i);
}

/* The slices of a host task with children stay apart, since each waits for its own. */
static bool merges_slices(const History *history) {
    return !history->is_parent || history->cpu_slices == 1;
}

/* Gives a CPU slice its node. `merged` is the task's so far, or NONE. */
static uint32_t plan_slice(Planner *planner, uint32_t index, uint32_t merged) {
    Builder *builder = &planner->builder;
    const Event *event = &builder->trace->events.at[index];
    const Task *task = &builder->trace->tasks.at[event->task];
    builder->node_of[index] = merged == NONE ? add_node(builder, NODE_TASK, index) : merged;
    Node *node = &builder->graph->nodes.at[builder->node_of[index]];
    node->indices +=
        event->amount < task->indices - node->indices ? event->amount : task->indices - node->indices;
    node->is_divisible = node->indices > 1 && !planner->histories[event->task].is_parent &&
                         placed_spe(task) == NONE && !is_placed_on_ppe(task);
    return builder->node_of[index];
}

static Ends plan_plain_task(Planner *planner, uint32_t task) {
    uint32_t node = NONE;
    for (uint32_t i = planner->histories[task].first_event; i != NONE; i = planner->next_event[i])
        node = plan_slice(planner, i, node);
    node = node == NONE ? add_join(&planner->builder, task) : node;
    return (Ends){node, node};
}

/* Joins between a task's stages: transfers in, bodies, and transfers out. */
typedef struct Stages {
    uint32_t ready, loaded, run, unloaded;
} Stages;

static void link_between(Builder *builder, uint32_t before, uint32_t node, uint32_t after) {
    add_link(builder, before, node);
    add_link(builder, node, after);
}

static void plan_transfer(Planner *planner, uint32_t index, Stages stages) {
    Builder *builder = &planner->builder;
    const Event *event = &builder->trace->events.at[index];
    History *history = &planner->histories[event->task];
    uint32_t node = add_node(builder, NODE_TRANSFER, index);
    if (history->has_run && event->start >= history->end) {
        link_between(builder, stages.run, node, stages.unloaded);
        return;
    }
    if (history->gate == NONE) {
        history->gate = add_join(builder, event->task);
        history->gate_ns = event->start;
        add_link(builder, builder->ends[event->task].entry, history->gate);
    }
    bool is_beside = history->has_run && event->end > history->start;
    link_between(builder, history->gate, node, is_beside ? stages.run : stages.loaded);
}

/* Returns the join at which its predecessors arrive. */
static uint32_t plan_staged_task(Planner *planner, uint32_t task) {
    Builder *builder = &planner->builder;
    Ends *ends = &builder->ends[task];
    ends->entry = add_join(builder, task);
    Stages stages = {.ready = add_join(builder, task)};
    stages.loaded = add_join(builder, task);
    stages.run = add_join(builder, task);
    ends->exit = stages.unloaded = add_join(builder, task);
    link_between(builder, ends->entry, stages.ready, stages.loaded);
    link_between(builder, stages.loaded, stages.run, stages.unloaded);
    uint32_t merged = NONE, kernel = stages.loaded;
    for (uint32_t i = planner->histories[task].first_event; i != NONE; i = planner->next_event[i]) {
        const Event *event = &builder->trace->events.at[i];
        if (event->category == EVENT_TRANSFER) {
            plan_transfer(planner, i, stages);
        } else if (event->category == EVENT_POST) {
            add_link(builder, ends->exit, add_node(builder, NODE_POST, i));
            ends->exit = builder->node_of[i];
        } else if (!is_cpu_slice(builder->trace, event)) {
            link_between(builder, kernel, add_node(builder, NODE_TASK, i), stages.run);
            kernel = builder->node_of[i];
        } else if (plan_slice(planner, i, merged) != merged) {
            link_between(builder, stages.loaded, builder->node_of[i], stages.run);
            merged = merges_slices(&planner->histories[task]) ? builder->node_of[i] : NONE;
        }
    }
    return stages.ready;
}

static void plan_tasks(Planner *planner) {
    Builder *builder = &planner->builder;
    const Trace *trace = builder->trace;
    uint32_t *arrivals = allocate(trace->tasks.count, sizeof *arrivals);
    for (uint32_t i = 0; i < trace->tasks.count; i++) {
        const History *history = &planner->histories[i];
        if (history->other_events == 0 && merges_slices(history))
            arrivals[i] = (builder->ends[i] = plan_plain_task(planner, i)).entry;
        else
            arrivals[i] = plan_staged_task(planner, i);
    }
    FOR_EACH (edge, trace->edges) {
        const History *before = &planner->histories[edge->before], *after = &planner->histories[edge->after];
        add_link(builder, builder->ends[edge->before].exit, arrivals[edge->after]);
        if (after->gate != NONE && (!before->has_run || before->end <= after->gate_ns))
            add_link(builder, builder->ends[edge->before].exit, after->gate);
    }
    free(arrivals);
}

static void lay_out_links(Builder *builder) {
    Graph *graph = builder->graph;
    Node *nodes = graph->nodes.at;
    FOR_EACH (link, builder->links) {
        nodes[link->before].successor_count++;
        nodes[link->after].predecessors++;
    }
    uint32_t total = 0;
    FOR_EACH (node, graph->nodes) {
        node->first_successor = total;
        total += node->successor_count;
        node->successor_count = 0;
    }
    graph->successors = allocate(total, sizeof *graph->successors);
    FOR_EACH (link, builder->links) {
        Node *before = &nodes[link->before];
        graph->successors[before->first_successor + before->successor_count++] = link->after;
    }
    FOR_EACH (step, graph->steps)
        if (step->releases != NONE)
            nodes[step->releases].predecessors++;
}

bool graph_build(Graph *graph, const Trace *trace, Problem *problem) {
    *graph = (Graph){.trace = trace};
    Planner planner = {.builder = {.graph = graph,
                                   .trace = trace,
                                   .ends = allocate(trace->tasks.count, sizeof(Ends)),
                                   .node_of = allocate(trace->events.count, sizeof(uint32_t))},
                       .histories = allocate(trace->tasks.count, sizeof(History)),
                       .next_event = allocate(trace->events.count, sizeof(uint32_t))};
    gather_histories(&planner);
    plan_tasks(&planner);
    free(planner.histories);
    free(planner.next_event);
    bool is_built = write_scripts(&planner.builder, problem);
    if (is_built)
        lay_out_links(&planner.builder);
    free(planner.builder.ends);
    free(planner.builder.node_of);
    free(planner.builder.links.at);
    return is_built;
}

void graph_free(Graph *graph) {
    free(graph->nodes.at);
    free(graph->steps.at);
    free(graph->stretches.at);
    free(graph->successors);
}
