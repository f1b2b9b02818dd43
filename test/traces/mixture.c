/* Usage: mixture SEED ROUNDS. Each round spawns a task of every sort that a trace can hold, in a seeded
 * order. With ROUNDS above 1, a second thread spawns too. */
#include "common/random.h"
#include "dma/dma.h"

#include <ceria/task.h>
#include <pthread.h>
#include <stdlib.h>

CE_EXTERN_TASK(twice);
CE_EXTERN_TASK(family);

enum { ARRAYS = 3, READERS = 5, DEEPEST = 2 };
enum { LOOP, SHARED_INPUT, FAMILIES, PLACED, POSTED, STREAMED, AWAITED, FAILED, SORTS };

typedef struct Program {
    _Alignas(128) float arrays[ARRAYS][2 * CHUNK_FLOATS];
    TaskManager *tm;
    uint64_t seed, draws;
    long rounds;
    bool has_failed;
} Program;

static HTask new_family(TaskManager *tm, int64_t depth) {
    HTask t = ce_create_task(tm, CE_TASK(family));
    ce_set_param(t, 0, depth);
    return t;
}

/* Every other generation leaves the waiting to the runtime. A negative depth fails. */
static int family(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t depth = ce_get_param(s, 0);
    for (int child = 0; child < 2 && depth > 0; child++)
        ce_spawn(new_family(ce_manager(s), depth - 1));
    return depth < 0 || (depth % 2 && ce_wait_all(ce_manager(s)) != CE_OK);
}
CE_DEFINE_HOST_TASK(family);

static void spawn_leaf(void *tm) {
    ce_spawn(new_family(tm, 0));
}

static uint64_t draw(Program *program, uint64_t count) {
    return random_bits(program->seed, program->draws++) % count;
}

static HTask new_map(Program *program, const ce_definition *definition, size_t slice_bytes) {
    uint64_t from = draw(program, ARRAYS), to = (from + 1 + draw(program, ARRAYS - 1)) % ARRAYS;
    HTask t = ce_create_task(program->tm, definition);
    ce_set_input(t, 0, program->arrays[from], sizeof *program->arrays);
    ce_set_output(t, 0, program->arrays[to], sizeof *program->arrays);
    ce_slice_input(t, 0, ce_elements(slice_bytes));
    ce_slice_output(t, 0, ce_elements(slice_bytes));
    return t;
}

static void spawn_loop(Program *program, int sort) {
    HTask t = new_map(program, CE_TASK(twice), sizeof(float));
    if (sort == POSTED)
        ce_set_post(t, spawn_leaf, program->tm);
    else
        ce_set_cpu(t, CE_GPU_ANY);
    ce_iterate(t, 2 * CHUNK_FLOATS, 1, 1);
    program->has_failed |= sort == AWAITED && ce_wait(t) == CE_ERR_USAGE;
}

static void spawn_recorded_loop(Program *program) {
    ce_graph *graph = NULL;
    ce_begin_graph(program->tm);
    spawn_loop(program, LOOP);
    program->has_failed |= ce_end_graph(program->tm, &graph) != CE_OK;
    ce_spawn_graph(graph);
    ce_spawn_graph(graph);
    ce_free_graph(graph);
}

static void spawn_stream(Program *program) {
    HTask t = new_map(program, CE_TASK(double_buffered), 2 * CHUNK_BYTES);
    ce_remote_input(t, 0);
    ce_remote_output(t, 0);
    ce_set_param(t, PARAM_CHUNKS, 2);
    ce_spawn(t);
}

static void spawn_readers(Program *program) {
    for (int i = 0; i < READERS; i++) {
        HTask t = new_family(program->tm, 0);
        ce_set_input(t, 0, program->arrays[0], sizeof *program->arrays);
        ce_set_input_tile(t, 1, &program->arrays[1][i], sizeof(float), READERS, READERS * sizeof(float));
        ce_set_output(t, 0, program->arrays[2], sizeof(float));
        ce_commute(t, 0);
        ce_set_label(t, "<reader>");
        ce_spawn(t);
    }
}

/* The second has its edge before the first is spawned. */
static void spawn_pair(Program *program, int64_t depth, int first_place, int second_place) {
    HTask first = new_family(program->tm, depth), second = new_family(program->tm, 0);
    ce_set_cpu(first, first_place);
    ce_set_cpu(second, second_place);
    ce_set_priority(second, -3);
    ce_wait_for(second, first);
    ce_spawn(second);
    ce_spawn(first);
}

static void spawn_sort(Program *program, int sort) {
    if (sort == SHARED_INPUT)
        spawn_readers(program);
    else if (sort == FAMILIES)
        ce_iterate(new_family(program->tm, DEEPEST), 1 + (program->rounds > 1), 1, 1);
    else if (sort == PLACED)
        spawn_pair(program, 1, CE_PPE, ce_get_info(program->tm).spes > 0 ? CE_SPE(0) : CE_ANY);
    else if (sort == STREAMED)
        spawn_stream(program);
    else if (sort == FAILED)
        spawn_pair(program, -1, CE_ANY, CE_ANY);
    else if (sort == LOOP)
        spawn_recorded_loop(program);
    else
        spawn_loop(program, sort);
}

static void *spawn_rounds(void *context) {
    Program *program = context;
    for (long round = 0; round < program->rounds; round++) {
        int first = (int)draw(program, SORTS), stride = 1 + 2 * (int)draw(program, SORTS / 2);
        for (int i = 0; i < SORTS; i++)
            spawn_sort(program, (first + i * stride) % SORTS);
        if (draw(program, 2))
            program->has_failed |= ce_wait_all(program->tm) == CE_ERR_USAGE;
    }
    return NULL;
}

static void *spawn_readers_and_wait(void *context) {
    Program *program = context;
    spawn_readers(program);
    HTask last = new_family(program->tm, DEEPEST);
    ce_spawn(last);
    program->has_failed = ce_wait(last) != CE_OK;
    return NULL;
}

int main(int argc, char **argv) {
    static Program program, other;
    if (argc != 3 || ce_open(&program.tm, NULL) != CE_OK)
        return EXIT_FAILURE;
    program.seed = strtoull(argv[1], NULL, 10);
    program.rounds = strtol(argv[2], NULL, 10);
    other.tm = program.tm;
    pthread_t thread;
    bool has_thread =
        program.rounds > 1 && pthread_create(&thread, NULL, spawn_readers_and_wait, &other) == 0;
    spawn_rounds(&program);
    if (has_thread)
        pthread_join(thread, NULL);
    ce_status status = ce_close(program.tm);
    return program.has_failed || other.has_failed || (status != CE_OK && status != CE_ERR_TASK);
}
