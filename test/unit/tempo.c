/* When a recorded graph is planned again, which takes as long as several of its runs. */
#include "core/recorded/tempo.h"
#include "unit.h"

enum { TASKS = 16000, WORKERS = 16, BODY_NS = 4000 };

/* A graph whose plan is side by side. Only the steps' times are real. */
static struct {
    struct tempo tempo;
    struct plan plan;
    struct strand strand;
    int64_t run_ns;
    struct step steps[TASKS];
    struct placed_node nodes[TASKS];
    struct part_of_node parts[TASKS];
} graph;

/* Ends some periods in which the first `long_tasks` take 50 times as long as the rest. Returns the number of
 * new plans. */
static int count_plans(int64_t body_ns, int long_tasks) {
    enum { PERIODS = 4, WAIT_NS = 1000 };
    int plans = 0;
    for (int period = 0; period < PERIODS; period++) {
        int64_t total_ns = 0;
        for (int i = 0; i < TASKS; i++)
            total_ns += WAIT_NS + (graph.steps[i].ns = i < long_tasks ? 50 * body_ns : body_ns);
        if (graph.run_ns) /* the change comes in the middle of a period */
            tempo_note_run(&graph.tempo, graph.run_ns);
        tempo_note_run(&graph.tempo, graph.run_ns = total_ns / WORKERS);
        enum plan_layout layout;
        if (tempo_review(&graph.tempo, &graph.plan, TASKS, &layout)) {
            graph.plan.layout = layout;
            tempo_note_plan(&graph.tempo);
            plans++;
        }
    }
    return plans;
}

static void open_graph(bool has_crowded_level) {
    memset(&graph, 0, sizeof graph);
    graph.strand.first = graph.steps;
    graph.plan.strands = &graph.strand;
    graph.plan.nodes = graph.nodes;
    graph.plan.has_crowded_level = has_crowded_level;
    for (uint32_t i = 0; i < TASKS; i++) {
        graph.parts[i].position = i;
        graph.nodes[i] = (struct placed_node){&graph.parts[i], 1, .most_parts = 1};
    }
    EXPECT(tempo_open(&graph.tempo, TASKS, WORKERS));
    EXPECT_EQUAL(count_plans(BODY_NS, 0), 1);
    EXPECT_EQUAL(graph.plan.layout, SIDE_BY_SIDE);
}

TEST(plan_stays_when_all_its_tasks_grow_or_shrink_alike) {
    open_graph(true);
    for (int64_t ns = 16 * BODY_NS; ns >= BODY_NS / 16; ns /= 4)
        EXPECT_EQUAL(count_plans(ns, 0), 0);
    tempo_close(&graph.tempo);
}

TEST(tasks_that_are_shorter_than_their_waits_are_tried_on_one_worker) {
    open_graph(false);
    EXPECT(count_plans(BODY_NS / 200, 0) > 0);
    EXPECT(graph.tempo.trials[ALL_IN_ONE].run_ns > 0);
    tempo_close(&graph.tempo);
}

TEST(plan_weighs_its_tasks_only_if_enough_are_long_and_a_level_has_several_for_a_worker) {
    for (int is_crowded = 0; is_crowded < 2; is_crowded++) {
        open_graph(is_crowded);
        EXPECT_EQUAL(count_plans(BODY_NS, 2), 0);
        EXPECT_EQUAL(count_plans(BODY_NS, 20), is_crowded);
        EXPECT_EQUAL(graph.tempo.weighs, is_crowded);
        tempo_close(&graph.tempo);
    }
}
