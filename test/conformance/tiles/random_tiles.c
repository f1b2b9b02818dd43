/* Seeded random graphs of runs, tiles and boxes that overlap, against a serial model that knows only bytes.
 * One task of a graph may fail. Just those that follow it by way of shared bytes must then be skipped, which
 * shows both an edge that is missing and one that is needless. */
#include "conformance/tasks/boxes.h"
#include "entry.h"

#include <inttypes.h>
#include <string.h>

CE_EXTERN_TASK(mix_boxes);

static int mix_boxes_on_host(SchedTask *s, void *rbuf, void *wbuf) {
    return mix_box_entries(s, rbuf, wbuf);
}
CE_DEFINE_HOST_TASK(mix_boxes_on_host);

enum { MOST_STEPS = 600, MOST_INDICES = MOST_GROUPS * MOST_GROUPS * MOST_GROUPS, FAVOURITES = 12 };

typedef struct BoxStep {
    size_t groups[3];
    Entry inputs[2], output;
    bool overwrite;
    ByteSet read, written;
} BoxStep;

typedef struct Memory {
    uint8_t arena[GRID_BYTES];
    uint32_t receipts[MOST_STEPS][MOST_INDICES];
} Memory;

typedef struct Graph {
    TaskManager *tm;
    uint64_t random;
    Memory memory, model;
    Entry favourites[FAVOURITES];        /* entries that come again and again */
    ByteSet doomed_reads, doomed_writes; /* of the task that fails and its dependants */
} Graph;

static const size_t one_group[3] = {1, 1, 1};

static void unite(ByteSet *set, const ByteSet *more) {
    for (size_t i = 0; i < COUNT_OF(set->bits); i++)
        set->bits[i] |= more->bits[i];
}

static size_t index_count(const BoxStep *step) {
    return step->groups[0] * step->groups[1] * step->groups[2];
}

static Entry draw_entry_of(Graph *graph, const BoxStep *step, bool is_output) {
    if (draw(&graph->random, 3) == 0)
        return (Entry){.kind = EMPTY};
    if (index_count(step) == 1 && draw(&graph->random, 2))
        return graph->favourites[draw(&graph->random, FAVOURITES)];
    return draw_entry(&graph->random, step->groups, is_output);
}

static BoxStep draw_box_step(Graph *graph) {
    BoxStep step = {.overwrite = draw(&graph->random, 3) == 0};
    bool has_indices = draw(&graph->random, 3) == 0;
    for (int axis = 0; axis < 3; axis++)
        step.groups[axis] = has_indices ? 1 + draw(&graph->random, MOST_GROUPS) : 1;
    step.output = draw_entry_of(graph, &step, true);
    step.written = entry_bytes(&step.output, step.groups);
    for (int i = 0; i < 2; i++) {
        step.inputs[i] = draw_entry_of(graph, &step, false);
        ByteSet bytes = entry_bytes(&step.inputs[i], step.groups);
        if (byte_sets_meet(&bytes, &step.written))
            step.inputs[i] = step.overwrite ? (Entry){.kind = EMPTY} : step.output;
        else
            unite(&step.read, &bytes);
    }
    return step;
}

static void run_serially(Memory *model, const BoxStep *step, size_t number) {
    for (size_t i = 0, index[3]; i < index_count(step); i++) {
        ce_shape shape;
        uint32_t digest = (uint32_t)number;
        find_index(i, step->groups, index);
        for (int input = 0; input < 2; input++) {
            size_t start = entry_view(&step->inputs[input], index, &shape);
            digest = digest_box(digest, model->arena + start, shape);
        }
        model->receipts[number][i] = digest | 1;
        size_t start = entry_view(&step->output, index, &shape);
        scramble_box(model->arena + start, shape, digest, step->overwrite);
    }
}

static HTask describe(Graph *graph, const BoxStep *step, size_t number) {
    const uint8_t *arena = graph->memory.arena;
    bool is_host = draw(&graph->random, 8) == 0;
    HTask t = ce_create_task(graph->tm, is_host ? CE_TASK(mix_boxes_on_host) : CE_TASK(mix_boxes));
    ListElement inputs[] = {entry_element(&step->inputs[0], arena), entry_element(&step->inputs[1], arena)};
    ListElement outputs[] = {{.addr = graph->memory.receipts[number],
                              .size = index_count(step) * WORD,
                              .slice = slice_per_index(WORD, step->groups[0], step->groups[1])},
                             entry_element(&step->output, arena)};
    outputs[1].overwrite = step->overwrite;
    ce_set_inputs(t, &(ListData){2, inputs});
    ce_set_outputs(t, &(ListData){2, outputs});
    ce_set_param(t, BOXES_SALT, (int64_t)number);
    ce_set_param(t, BOXES_OVERWRITE, step->overwrite);
    return is_host ? t : placed(t, place_by_choice(graph->tm, draw(&graph->random, 1000)));
}

/* Half of the tasks wait for the gate, so that they are pending when later ones are spawned. */
static void add_step(Graph *graph, size_t number, bool fails, HTask gate) {
    BoxStep step = draw_box_step(graph);
    step.overwrite &= !fails;
    HTask t = describe(graph, &step, number);
    ce_set_param(t, BOXES_CODE, fails);
    EXPECT_OK(ce_iterate(draw(&graph->random, 2) ? after(t, gate) : t, step.groups[0], step.groups[1],
                         step.groups[2]));
    if (fails || byte_sets_meet(&step.read, &graph->doomed_writes) ||
        byte_sets_meet(&step.written, &graph->doomed_writes) ||
        byte_sets_meet(&step.written, &graph->doomed_reads)) {
        unite(&graph->doomed_reads, &step.read);
        unite(&graph->doomed_writes, &step.written);
    } else {
        run_serially(&graph->model, &step, number);
    }
}

/* No task fails if `failing` is past the last. */
static bool run_graph(Graph *graph, size_t steps, size_t failing) {
    for (size_t i = 0; i < GRID_BYTES; i++)
        graph->memory.arena[i] = graph->model.arena[i] = (uint8_t)draw(&graph->random, 256);
    for (size_t i = 0; i < FAVOURITES; i++)
        graph->favourites[i] = draw_entry(&graph->random, one_group, true);
    atomic_int gates_run = 0;
    HTask gate = counting_task(graph->tm, &gates_run);
    for (size_t number = 0; number < steps; number++)
        add_step(graph, number, number == failing, gate);
    ce_spawn(gate);
    return EXPECT_EQUAL(ce_wait_all(graph->tm), failing < steps ? CE_ERR_TASK : CE_OK) &&
           EXPECT_BYTES(graph->memory.receipts, graph->model.receipts,
                        steps * sizeof *graph->model.receipts) &&
           EXPECT_BYTES(graph->memory.arena, graph->model.arena, GRID_BYTES);
}

static void check_graphs(TaskManager *tm, size_t count, size_t steps, bool has_failure) {
    enum { LAST_STEPS = 24 }; /* a failure spreads to nearly every task after that many */
    Graph *graph = test_memory(sizeof *graph);
    for (size_t i = 0; i < count; i++) {
        memset(graph, 0, sizeof *graph);
        graph->tm = tm;
        graph->random = first_seed * count + i;
        set_context("--seed %" PRIu64 ", graph %zu", first_seed, i);
        if (!run_graph(graph, steps, has_failure ? steps - 1 - draw(&graph->random, LAST_STEPS) : steps))
            return;
    }
}

TEST(random_graphs_of_runs_tiles_and_boxes) {
    check_graphs(tm, 1, MOST_STEPS, false);
}

TEST(random_graphs_of_tiles_skip_just_the_dependants_of_a_failure) {
    check_graphs(tm, 40, 40, true);
}
