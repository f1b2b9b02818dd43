/* Recorded graphs that the ranks run among themselves. Seeded random ones must leave what plain spawns of the
 * same tasks leave on one thread. */
#include "conformance/support.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

CE_EXTERN_TASK(blend);
CE_EXTERN_TASK(add_neighbours);
CE_EXTERN_TASK(count_and_sign);

enum { ROWS = 6, SUMS = 3, MOST_TASKS = 60, LONG_ROW = 16 * 1024, SHORT_ROW = 96 };
enum { SALT, FAILS_AT }; /* blend's parameters */

typedef struct Blend {
    size_t from, to, first, count; /* rows, and the words in them */
    size_t factor, sum;            /* the second is SUMS for none */
    bool reads_whole_row, is_single;
    int place;
    size_t predecessor;
    int64_t salt, fails_at;
    HTask recorded, plain;
} Blend;

typedef struct Side {
    TaskManager *tm;
    uint32_t *words, *sums;
} Side;

typedef struct Program {
    Side ranks, model;
    size_t row, count;
    uint64_t random;
    Blend tasks[MOST_TASKS];
} Program;

static size_t below(Program *program, size_t limit) {
    program->random = program->random * 6364136223846793005U + 1442695040888963407U;
    return (program->random >> 33) % limit;
}

static Blend draw_blend(Program *program, size_t earlier) {
    Blend blend = {below(program, ROWS), .count = program->row, .place = CE_ANY, .fails_at = -1};
    blend.to = (blend.from + 1 + below(program, ROWS - 1)) % ROWS;
    if (below(program, 3) > 0) {
        blend.count = 1 + below(program, program->row / 8);
        blend.first = below(program, program->row - blend.count);
    }
    blend.factor = below(program, 2) ? SUMS : below(program, SUMS);
    blend.sum = below(program, 4) || blend.factor == SUMS ? SUMS : (blend.factor + 1) % SUMS;
    blend.reads_whole_row = below(program, 6) == 0;
    blend.is_single = blend.count < program->row && below(program, 4) > 0;
    if (below(program, 6) == 0)
        blend.place = CE_RANK((int)below(program, (size_t)ce_get_info(program->ranks.tm).ranks));
    blend.predecessor = earlier > 0 && below(program, 8) == 0 ? below(program, earlier) : MOST_TASKS;
    blend.salt = (int64_t)below(program, 1000);
    return blend;
}

/* Two reductions in a row into one word would be a cohort, which goes task by task. */
static void keep_sums_apart(Program *program) {
    size_t latest[SUMS + 1] = {0}; /* 1 if the word's latest user has reduced into it */
    for (Blend *blend = program->tasks; blend < program->tasks + program->count; blend++) {
        blend->sum = latest[blend->sum] ? SUMS : blend->sum;
        latest[blend->factor] = 0;
        latest[blend->sum] = blend->sum < SUMS;
    }
}

static HTask spawn_blend(const Program *program, const Side *side, const Blend *blend, HTask predecessor) {
    const uint32_t *from = side->words + blend->from * program->row;
    size_t bytes = blend->count * WORD;
    HTask t =
        task_writing(side->tm, CE_TASK(blend), side->words + blend->to * program->row + blend->first, bytes);
    ce_set_input(t, 0, from + blend->first, bytes);
    ce_set_input(t, 1, side->sums + blend->factor, blend->factor < SUMS ? WORD : 0);
    ce_set_input(t, 2, from, blend->reads_whole_row ? program->row * WORD : 0);
    ce_set_output(t, 1, side->sums + blend->sum, blend->sum < SUMS ? WORD : 0);
    if (blend->sum < SUMS)
        ce_reduce(t, 1, CE_SUM, CE_UINT32);
    ce_set_param(t, SALT, blend->salt);
    ce_set_param(t, FAILS_AT, blend->fails_at);
    if (side == &program->ranks)
        ce_set_cpu(t, blend->place);
    if (predecessor.slot)
        ce_wait_for(t, predecessor);
    if (blend->is_single)
        return spawned(t);
    ce_slice_input(t, 0, ce_with_halo(ce_elements(WORD), WORD, 0));
    ce_slice_output(t, 0, ce_elements(WORD));
    ce_iterate(t, blend->count, 1, 1);
    return t;
}

static void spawn_all(Program *program, bool records) {
    for (Blend *blend = program->tasks; blend < program->tasks + program->count; blend++) {
        const Blend *other =
            blend->predecessor < MOST_TASKS ? &program->tasks[blend->predecessor] : &(Blend){0};
        if (records)
            blend->recorded = spawn_blend(program, &program->ranks, blend, other->recorded);
        else
            blend->plain = spawn_blend(program, &program->model, blend, other->plain);
    }
}

static bool wait_and_compare(Program *program) {
    const Side *ranks = &program->ranks, *model = &program->model;
    ce_status expected = ce_wait_all(model->tm), status = ce_wait_all(ranks->tm);
    bool agrees =
        (expected == CE_OK ? EXPECT_OK(status) : EXPECT_ERROR(status, expected, "'blend'", "returned 5")) &&
        EXPECT_BYTES(ranks->words, model->words, ROWS * program->row * WORD) &&
        EXPECT_BYTES(ranks->sums, model->sums, SUMS * WORD);
    size_t at = below(program, ROWS * program->row);
    ranks->words[at] = model->words[at] = (uint32_t)below(program, 1000);
    return agrees;
}

/* A launch fails at its last index, so the ranks with the others must hear of it. */
static void spawn_run(Program *program, ce_graph *graph, bool has_failure) {
    Blend *blend = &program->tasks[below(program, program->count)];
    if (has_failure)
        ce_set_param(blend->recorded, FAILS_AT,
                     blend->fails_at = blend->is_single ? 0 : (int64_t)blend->count - 1);
    else if (below(program, 2))
        ce_set_param(blend->recorded, SALT, ++blend->salt);
    EXPECT_OK(ce_spawn_graph(graph));
    spawn_all(program, false);
    if (has_failure)
        ce_set_param(blend->recorded, FAILS_AT, blend->fails_at = -1);
}

static bool take_turn(Program *program, ce_graph *graph) {
    size_t choice = below(program, 16);
    if (choice < 3)
        return wait_and_compare(program);
    if (choice < 6) {
        Blend plain = draw_blend(program, 0);
        plain.sum = SUMS;
        plain.fails_at = below(program, 8) ? -1 : 0;
        spawn_blend(program, &program->ranks, &plain, (HTask){0});
        spawn_blend(program, &program->model, &plain, (HTask){0});
    } else {
        spawn_run(program, graph, choice == 6);
    }
    return true;
}

static void check_programs(TaskManager *tm) {
    Program *program = test_memory(sizeof *program);
    TaskManager *model = NULL;
    bool agrees = EXPECT_OK(ce_open(&model, &(ce_options){.backend = "ppe"}));
    for (uint64_t seed = first_seed; seed < first_seed + 4 && agrees; seed++) {
        size_t row = seed % 4 ? SHORT_ROW : LONG_ROW;
        set_context("--seed %" PRIu64, seed);
        *program = (Program){{tm, new_ramp(ROWS * row, 1, 3), new_words(SUMS)},
                             {model, new_ramp(ROWS * row, 1, 3), new_words(SUMS)},
                             row,
                             .random = seed};
        for (size_t count = 8 + below(program, row == LONG_ROW ? 8 : MOST_TASKS - 8); program->count < count;
             program->count++)
            program->tasks[program->count] = draw_blend(program, program->count);
        keep_sums_apart(program);
        ce_graph *graph = NULL;
        ce_begin_graph(tm);
        spawn_all(program, true);
        agrees = EXPECT_OK(ce_end_graph(tm, &graph));
        for (int turn = 0; turn < 24 && agrees; turn++)
            agrees = take_turn(program, graph);
        ce_free_graph(graph);
        agrees &= wait_and_compare(program);
    }
    ce_close(model);
}

TEST(random_recorded_graphs_mean_their_spawns_wherever_they_stay) {
    check_programs(tm);
}

TEST(random_recorded_graphs_mean_their_spawns_across_all_ranks) {
    tm = open_manager_with("CERIA_PLACEMENT", "scatter");
    check_programs(tm);
    EXPECT_OK(ce_close(tm));
}

/* ---- Which way the bytes go ---- */

/* Two steps of a stencil, from words[0] and back. */
static ce_graph *record_stencil(TaskManager *tm, uint32_t *const words[2], size_t count) {
    ce_graph *graph = NULL;
    ce_begin_graph(tm);
    for (int step = 0; step < 2; step++) {
        HTask t = overwriting(
            affine_task_of(tm, CE_TASK(add_neighbours), words[step], words[1 - step], count, 0, 0));
        ce_slice_input(t, 0, ce_with_halo(ce_elements(WORD), WORD, 0));
        ce_slice_output(t, 0, ce_elements(WORD));
        ce_iterate(t, count, 1, 1);
    }
    EXPECT_OK(ce_end_graph(tm, &graph));
    return graph;
}

/* Task by task, the last run would not send the halos for one more. */
TEST(runs_of_a_stencil_exchange_halos_from_rank_to_rank) {
    enum { RUNS = 5 };
    tm = open_manager_with("CERIA_PLACEMENT", "scatter");
    size_t ranks = (size_t)ce_get_info(tm).ranks, count = ranks * WORDS;
    uint32_t *words[] = {new_ramp(count, 1, 0), new_words(count)};
    ce_graph *graph = record_stencil(tm, words, count);
    for (int run = 0; run < RUNS; run++)
        EXPECT_OK(ce_spawn_graph(graph));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(words[0] + 2 * RUNS, count - 4 * RUNS, 59049, 0); /* 3 to the power of 2 * RUNS */
    EXPECT_EQUAL(ce_get_stats(tm).split_tasks, 2 * RUNS);
    EXPECT_EQUAL(ce_get_stats(tm).direct_bytes, 2 * RUNS * 2 * (ranks - 2) * WORD);
    EXPECT_OK(ce_close(tm));
}

/* A task that spans both arrays makes a rank join its windows on them, which moves the graph's bytes. */
TEST(a_graph_outlasts_the_joining_of_a_ranks_windows) {
    enum { RUNS = 3 };
    const size_t gap = (size_t)600 << 20, count = 64 * WORDS;
    uint32_t *all =
        mmap(NULL, gap, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!EXPECT(all != MAP_FAILED))
        return;
    tm = open_manager_with("CERIA_PLACEMENT", "scatter");
    uint32_t *words[] = {all, all + gap / WORD - count}, *spare = words[0] + count;
    write_ramp(words[0], count, 1, 0);
    ce_graph *graph = record_stencil(tm, words, count);
    for (int half = 0; half < 2; half++) {
        for (int run = 0; run < RUNS; run++)
            EXPECT_OK(ce_spawn_graph(graph));
        HTask t = placed(fill_task(tm, new_words(1), 1, 0), CE_RANK(1));
        ce_set_input_tile(t, 0, spare, WORD, 2, (size_t)(words[1] - 1 - spare) * WORD);
        ce_spawn(t);
    }
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(words[0] + 4 * RUNS, count - 8 * RUNS, 531441, 0); /* 3 to the power of 4 * RUNS */
    EXPECT_OK(ce_close(tm));
    munmap(all, gap);
}

TEST(a_recorded_task_that_fails_is_named_with_its_rank) {
    enum { TASKS = 8 };
    uint32_t *words = new_words(TASKS), *copy = new_ramp(1, 3, 0);
    ce_graph *graph = NULL;
    ce_begin_graph(tm);
    HTask culprit = placed(failing_task(tm, words, 1, 0), CE_RANK(2));
    ce_set_label(culprit, "culprit");
    ce_spawn(culprit);
    HTask dependant = spawned(placed(overwriting(copy_task(tm, words, copy, 1)), CE_RANK(1)));
    for (int i = 1; i < TASKS; i++)
        ce_spawn(placed(add_task(tm, words + i, 1, 1), CE_RANK(i % 3)));
    EXPECT_OK(ce_end_graph(tm, &graph));
    for (int run = 0; run < 20; run++)
        EXPECT_OK(ce_spawn_graph(graph));
    EXPECT_ERROR(ce_wait(dependant), CE_ERR_TASK, "culprit", "on rank 2");
    EXPECT_OK(ce_spawn_graph(graph));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "'culprit' failed", "on rank 2");
    EXPECT_EQUAL(*copy, 3);
    EXPECT_RAMP(words + 1, TASKS - 1, 21, 0);
    ce_free_graph(graph);
}

/* With explicit edges alone, a sender waits for no answer, so its next run may follow close on its sends. */
TEST(a_rank_that_runs_ahead_sends_the_messages_of_each_run) {
    enum { TASKS = 8, RUNS = 500 };
    tm = open_manager_with("CERIA_PLACEMENT", "scatter");
    uint32_t *words = new_words(TASKS);
    ce_graph *graph = NULL;
    ce_begin_graph(tm);
    for (int i = 0; i < TASKS; i += 2) {
        HTask sender = spawned(placed(add_task(tm, words + i, 1, 1), CE_RANK(1)));
        HTask receiver = placed(add_task(tm, words + i + 1, 1, 1), CE_RANK(0));
        ce_wait_for(receiver, sender);
        ce_spawn(receiver);
    }
    EXPECT_OK(ce_end_graph(tm, &graph));
    for (int run = 0; run < RUNS; run++)
        EXPECT_OK(ce_spawn_graph(graph));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(words, TASKS, RUNS, 0);
    EXPECT_OK(ce_close(tm));
}

/* One strand has all the slow indices. */
TEST(a_ranks_strands_share_out_an_uneven_launch) {
    enum { INDICES = 64, SLOW = INDICES / 2, RUNS = 4 };
    if (skip_without_spes(tm, 2))
        return;
    tm = open_manager_with("CERIA_PLACEMENT", "scatter");
    uint32_t *words = new_words(2 * INDICES);
    ce_graph *graph = NULL;
    ce_begin_graph(tm);
    HTask t = placed(task_writing(tm, CE_TASK(count_and_sign), words, 2 * INDICES * WORD), CE_RANK(1));
    ce_slice_output(t, 0, ce_elements(2 * WORD));
    ce_set_param(t, 0, SLOW);
    ce_iterate(t, INDICES, 1, 1);
    EXPECT_OK(ce_end_graph(tm, &graph));
    int shared_runs = 0;
    for (uint32_t run = 1; run <= RUNS; run++) {
        EXPECT_OK(ce_spawn_graph(graph));
        EXPECT_OK(ce_wait_all(tm));
        uint32_t workers = 0;
        for (size_t i = 0; i < INDICES; i++) {
            EXPECT_EQUAL(words[2 * i], run);
            workers |= i < SLOW ? words[2 * i + 1] : 0;
            words[2 * i + 1] = 0;
        }
        shared_runs += __builtin_popcount(workers) > 1;
    }
    EXPECT(shared_runs > 0);
    EXPECT_OK(ce_close(tm));
}
