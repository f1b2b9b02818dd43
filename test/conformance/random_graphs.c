/* Seeded random graphs, with waits and host writes in between, against a serial model. The model also works
 * out which bytes the waits have returned to the host, since only those may be read or written. */
#include "random_step.h"

#include <inttypes.h>
#include <string.h>

enum { STEPS = 64, GRAPHS = 60 };

/* Bit i stands for step i. */
typedef uint64_t StepSet;

typedef struct Graph {
    TaskManager *tm;
    uint64_t random;
    Step (*draw_step)(uint64_t *random, uint8_t *arena);
    _Alignas(WORD) uint8_t arena[ARENA_BYTES], model[ARENA_BYTES];
    StepSet declared_by[ARENA_BYTES], written_by[ARENA_BYTES];
    StepSet covered;
    size_t count;
    Step steps[STEPS];
    HTask tasks[STEPS];
    StepSet lineage[STEPS]; /* a step and all its predecessors */
    uint32_t post_should_see[STEPS];
} Graph;

static StepSet only(size_t step) {
    return (StepSet)1 << step;
}

/* Records an access by the newest step, and returns the steps that it conflicts with. */
static StepSet record_access(Graph *graph, Range range, bool writes) {
    StepSet conflicts = 0;
    for (size_t i = range.start; i < range.start + range.size; i++) {
        conflicts |= writes ? graph->declared_by[i] : graph->written_by[i];
        graph->declared_by[i] |= only(graph->count);
        if (writes)
            graph->written_by[i] |= only(graph->count);
    }
    for (size_t i = 0; i < graph->count; i++)
        if (commutes_on(&graph->steps[graph->count], range) && commutes_on(&graph->steps[i], range))
            conflicts &= ~only(i);
    return conflicts;
}

static void record_lineage(Graph *graph, StepSet predecessors) {
    const Step *step = &graph->steps[graph->count];
    for (size_t i = 0; i < ENTRIES; i++) {
        predecessors |= record_access(graph, step->inputs[i], false);
        predecessors |= record_access(graph, step->outputs[i], true);
    }
    graph->lineage[graph->count] = only(graph->count);
    for (size_t i = 0; i < graph->count; i++)
        if (predecessors & only(i))
            graph->lineage[graph->count] |= graph->lineage[i];
}

static void add_step(Graph *graph) {
    Step *step = &graph->steps[graph->count];
    *step = graph->draw_step(&graph->random, graph->arena);
    bool has_edge = graph->count > 0 && draw(&graph->random, 6) == 0;
    size_t other = has_edge ? draw(&graph->random, graph->count) : 0;
    record_lineage(graph, has_edge ? only(other) : 0);
    run_step_serially(step, graph->model);
    graph->post_should_see[graph->count] = step->has_post ? digest_outputs(step, graph->model) : 0;
    graph->tasks[graph->count] = spawn_step(graph->tm, step, has_edge ? &graph->tasks[other] : NULL);
    graph->count++;
}

static bool host_owns(const Graph *graph, size_t byte) {
    return (graph->declared_by[byte] & ~graph->covered) == 0;
}

static bool host_sees_the_model(const Graph *graph) {
    uint8_t seen[ARENA_BYTES];
    for (size_t i = 0; i < ARENA_BYTES; i++)
        seen[i] = host_owns(graph, i) ? graph->arena[i] : graph->model[i];
    bool agrees = EXPECT_BYTES(seen, graph->model, ARENA_BYTES);
    for (size_t i = 0; i < graph->count && agrees; i++)
        if (graph->covered & only(i))
            agrees = EXPECT_EQUAL(graph->steps[i].post_saw, graph->post_should_see[i]);
    return agrees;
}

static void write_from_host(Graph *graph, Range range) {
    for (size_t i = range.start; i < range.start + range.size; i++)
        if (host_owns(graph, i))
            graph->arena[i] = graph->model[i] = (uint8_t)draw(&graph->random, 256);
}

static bool wait_for_one(Graph *graph) {
    size_t step = draw(&graph->random, graph->count);
    graph->covered |= graph->lineage[step];
    return EXPECT_OK(ce_wait(graph->tasks[step])) && host_sees_the_model(graph);
}

static bool wait_for_all(Graph *graph) {
    for (size_t i = 0; i < graph->count; i++)
        graph->covered |= only(i);
    return EXPECT_OK(ce_wait_all(graph->tm)) && host_sees_the_model(graph);
}

/* `calm` is the mean number of steps from one wait to the next. */
static bool run_graph(Graph *graph, size_t calm) {
    write_from_host(graph, (Range){0, ARENA_BYTES});
    while (graph->count < STEPS) {
        add_step(graph);
        if (draw(&graph->random, calm) != 0)
            continue;
        if (!(draw(&graph->random, 6) == 0 ? wait_for_all(graph) : wait_for_one(graph)))
            return false;
        for (int i = 0; i < 4; i++)
            write_from_host(graph, draw_range(&graph->random));
    }
    return wait_for_all(graph);
}

static void check_graphs(TaskManager *tm, size_t calm) {
    Graph *graph = test_memory(sizeof *graph);
    for (uint64_t i = 0; i < GRAPHS; i++) {
        memset(graph, 0, sizeof *graph);
        graph->tm = tm;
        graph->random = first_seed + i;
        graph->draw_step = graph->random % 2 ? draw_sharing_step : draw_step;
        set_context("--seed %" PRIu64, graph->random);
        if (!run_graph(graph, calm))
            return;
    }
}

TEST(random_graphs_with_rare_waits) {
    check_graphs(tm, 40);
}

TEST(random_graphs_with_frequent_waits) {
    check_graphs(tm, 3);
}

TEST(random_graphs_through_a_small_window) {
    TaskManager *narrow = open_manager((ce_options){.window = 4});
    check_graphs(narrow, 20);
    EXPECT_OK(ce_close(narrow));
}
