/* Seeded random graphs in which hundreds of tasks write one word each and others read many, against a serial
 * model. The runtime records such reads in blocks (core/graph/regions.c), and remembers which memories have
 * all of their bytes (core/memory/directory.c). */
#include "random_step.h"
#include "tasks/mix.h"

#include <inttypes.h>
#include <string.h>

CE_EXTERN_TASK(mix);

enum { ARRAY_WORDS = 400, STEPS = 1280, GRAPHS = 3 };

typedef struct StepSet {
    uint64_t bits[STEPS / 64];
} StepSet;

typedef struct Memory {
    uint32_t array[ARRAY_WORDS];
    uint32_t receipts[STEPS]; /* a step's shows that it ran, and what it read */
} Memory;

typedef struct Graph {
    TaskManager *tm;
    uint64_t random;
    bool has_failures;
    Memory memory, model;
    StepSet writers[ARRAY_WORDS], users[ARRAY_WORDS];
    StepSet lineage[STEPS]; /* a step and all its predecessors */
    StepSet covered, failing;
    HTask tasks[STEPS];
    HTask gate; /* holds back half of the tasks until the next wait, so that a missing edge shows */
    size_t count, sweep, slide;
    atomic_int gates_run;
} Graph;

static void insert(StepSet *set, size_t step) {
    set->bits[step / 64] |= UINT64_C(1) << step % 64;
}

static bool has(const StepSet *set, size_t step) {
    return set->bits[step / 64] >> step % 64 & 1;
}

static void unite(StepSet *set, const StepSet *more) {
    for (size_t i = 0; i < COUNT_OF(set->bits); i++)
        set->bits[i] |= more->bits[i];
}

static bool is_within(const StepSet *inner, const StepSet *outer) {
    for (size_t i = 0; i < COUNT_OF(inner->bits); i++)
        if (inner->bits[i] & ~outer->bits[i])
            return false;
    return true;
}

static bool is_doomed(const Graph *graph, size_t step) {
    for (size_t i = 0; i < COUNT_OF(graph->failing.bits); i++)
        if (graph->lineage[step].bits[i] & graph->failing.bits[i])
            return true;
    return false;
}

/* ---- Steps. Their ranges are in words ---- */

typedef struct Use {
    Range in, out;
} Use;

static Range draw_words(Graph *graph, size_t least, size_t most) {
    size_t size = least + draw(&graph->random, most - least + 1);
    return (Range){draw(&graph->random, ARRAY_WORDS - size + 1), size};
}

/* A failure would soon spread to everything through the longest ranges, so its graph has few of them. */
static Use draw_use(Graph *graph) {
    enum { WINDOW = 70 };
    size_t kind = graph->count < ARRAY_WORDS ? 99 : draw(&graph->random, 100);
    size_t longest = graph->has_failures && draw(&graph->random, 20) ? WINDOW : ARRAY_WORDS;
    Range wide = draw_words(graph, 33, longest), narrow = draw_words(graph, 1, 8);
    if (kind < 8)
        return (Use){.in = wide};
    if (kind < 14)
        return (Use){.in = {graph->slide++ * 3 % (ARRAY_WORDS - WINDOW), WINDOW}};
    if (kind < 20)
        return (Use){.in = {0, kind % 2 ? wide.size : longest}};
    if (kind < 26)
        return (Use){.in = overlap(wide, narrow) ? (Range){0} : wide, .out = narrow};
    if (kind < 32)
        return (Use){.in = narrow, .out = kind % 2 ? narrow : (Range){0}};
    if (kind == 32)
        return (Use){.in = draw(&graph->random, 2) ? wide : (Range){0}, .out = wide};
    return (Use){.out = {kind < 50 ? narrow.start : graph->sweep++ % ARRAY_WORDS, 1}};
}

static void record_lineage(Graph *graph, Use use) {
    StepSet conflicts = {0}, *lineage = &graph->lineage[graph->count];
    for (size_t i = use.in.start; i < use.in.start + use.in.size; i++) {
        unite(&conflicts, &graph->writers[i]);
        insert(&graph->users[i], graph->count);
    }
    for (size_t i = use.out.start; i < use.out.start + use.out.size; i++) {
        unite(&conflicts, &graph->users[i]);
        insert(&graph->users[i], graph->count);
        insert(&graph->writers[i], graph->count);
    }
    insert(lineage, graph->count);
    for (size_t step = graph->count; step-- > 0;)
        if (has(&conflicts, step) && !has(lineage, step))
            unite(lineage, &graph->lineage[step]);
}

static void run_serially(Memory *model, Use use, size_t step) {
    uint32_t digest =
        digest_bytes((uint32_t)step, (uint8_t *)(model->array + use.in.start), (int64_t)(use.in.size * WORD));
    scramble_bytes((uint8_t *)&model->receipts[step], WORD, digest, true);
    scramble_bytes((uint8_t *)(model->array + use.out.start), (int64_t)(use.out.size * WORD), digest, false);
}

static void add_step(Graph *graph) {
    size_t step = graph->count;
    Use use = draw_use(graph);
    Memory *memory = &graph->memory;
    bool fails = graph->has_failures && step > STEPS * 3 / 4 && step % 100 == 0;
    HTask t = fails ? failing_task(graph->tm, &memory->receipts[step], 1, 0)
                    : task_writing(graph->tm, CE_TASK(mix), &memory->receipts[step], WORD);
    ce_set_input(t, 0, memory->array + use.in.start, use.in.size * WORD);
    ce_set_output(t, 1, memory->array + use.out.start, use.out.size * WORD);
    ce_set_param(t, 0, fails ? 0 : (int64_t)step);
    ce_set_param(t, 1, true);
    ce_set_cpu(t, draw(&graph->random, 8) ? place_by_choice(graph->tm, draw(&graph->random, 1000)) : CE_PPE);
    graph->tasks[step] = spawned(draw(&graph->random, 2) ? after(t, graph->gate) : t);

    record_lineage(graph, use);
    if (fails)
        insert(&graph->failing, step);
    if (!is_doomed(graph, step))
        run_serially(&graph->model, use, step);
    graph->count++;
}

/* ---- Waits ---- */

static bool host_sees_the_model(const Graph *graph) {
    Memory seen = graph->model;
    for (size_t i = 0; i < ARRAY_WORDS; i++)
        if (is_within(&graph->writers[i], &graph->covered))
            seen.array[i] = graph->memory.array[i];
    for (size_t step = 0; step < graph->count; step++)
        if (has(&graph->covered, step))
            seen.receipts[step] = graph->memory.receipts[step];
    return EXPECT_BYTES(seen.receipts, graph->model.receipts, sizeof seen.receipts) &&
           EXPECT_BYTES(seen.array, graph->model.array, sizeof seen.array);
}

static void write_from_host(Graph *graph) {
    for (size_t i = 0; i < ARRAY_WORDS; i++)
        if (is_within(&graph->users[i], &graph->covered))
            graph->memory.array[i] = graph->model.array[i] = (uint32_t)draw(&graph->random, INT32_MAX);
}

/* It spares the doomed steps, since a failure that has been reported skips no later task. */
static bool wait_for_one(Graph *graph) {
    size_t step = graph->count - 1 - draw(&graph->random, graph->count < 100 ? graph->count : 100);
    if (is_doomed(graph, step))
        return true;
    ce_spawn(graph->gate);
    graph->gate = counting_task(graph->tm, &graph->gates_run);
    unite(&graph->covered, &graph->lineage[step]);
    bool agrees = EXPECT_OK(ce_wait(graph->tasks[step])) && host_sees_the_model(graph);
    write_from_host(graph);
    return agrees;
}

static bool run_graph(Graph *graph, size_t calm) {
    bool agrees = true;
    graph->gate = counting_task(graph->tm, &graph->gates_run);
    write_from_host(graph);
    while (agrees && graph->count < STEPS) {
        add_step(graph);
        agrees = draw(&graph->random, calm) != 0 || wait_for_one(graph);
    }
    ce_spawn(graph->gate);
    memset(&graph->covered, 0xFF, sizeof graph->covered);
    return EXPECT_EQUAL(ce_wait_all(graph->tm), graph->has_failures ? CE_ERR_TASK : CE_OK) && agrees &&
           host_sees_the_model(graph);
}

static void check_graphs(TaskManager *tm, bool has_failures) {
    const size_t calms[GRAPHS] = {1000, 150, 20}; /* the mean number of steps from one wait to the next */
    for (size_t i = 0; i < GRAPHS; i++) {
        Graph *graph = test_memory(sizeof *graph);
        graph->tm = tm;
        graph->random = first_seed * GRAPHS + i;
        graph->has_failures = has_failures;
        set_context("--seed %" PRIu64 ", graph %zu", first_seed, i);
        if (!run_graph(graph, calms[i]))
            return;
    }
}

TEST(random_graphs_of_many_regions) {
    check_graphs(tm, false);
}

TEST(random_graphs_of_many_regions_skip_just_the_dependants_of_a_failure) {
    check_graphs(tm, true);
}
