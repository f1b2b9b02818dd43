#include "scenes.h"

#include "conformance/support.h"

#include <ceria/fork.h>
#include <pthread.h>
#include <string.h>

CE_EXTERN_TASK(affine_element);
CE_EXTERN_TASK(double_through_alias);
CE_EXTERN_TASK(summarise);
CE_EXTERN_TASK(histogram);
CE_EXTERN_TASK(add_by_dma);

enum { ROWS = 40, LARGE = 2 << 20 };

static _Alignas(128) uint32_t rows[ROWS][WORDS];
static uint32_t large[LARGE];

static void start_rows(uint32_t salt) {
    for (uint32_t row = 0; row < ROWS; row++)
        write_ramp(rows[row], WORDS, salt + row, 1);
}

static ce_status first_error(ce_status earlier, ce_status later) {
    return earlier != CE_OK ? earlier : later;
}

static ce_status expect_after(ce_status status, const uint32_t *words, size_t count, uint32_t first,
                              uint32_t step) {
    if (status == CE_OK)
        EXPECT_RAMP(words, count, first, step);
    return status;
}

static void add_by_index(TaskManager *tm, uint32_t *words, size_t count, uint32_t term, int where) {
    HTask t = affine_task_of(tm, CE_TASK(affine_element), words, words, count, 1, term);
    ce_slice_input(t, 0, ce_elements(WORD));
    ce_slice_output(t, 0, ce_elements(WORD));
    ce_iterate(placed(t, where), count, 1, 1);
}

/* Halves, then enough readers for a join, then a writer whom an explicit edge holds back. */
ce_status dependencies(TaskManager *tm, uint32_t salt) {
    enum { READERS = 6 };
    start_rows(salt);
    ce_spawn(on_gpu(add_task(tm, rows[0], WORDS / 2, 1)));
    ce_spawn(placed(add_task(tm, rows[0] + WORDS / 2, WORDS / 2, 1), CE_SPE_ANY));
    HTask reader = {0};
    for (int i = 1; i <= READERS; i++)
        reader = spawned(placed(copy_task(tm, rows[0], rows[i], WORDS), i % 2 ? CE_GPU_ANY : CE_ANY));
    HTask gate = fill_task(tm, rows[ROWS - 1], WORDS, salt);
    ce_spawn(after(on_gpu(affine_task(tm, rows[0], rows[0], WORDS, 2, 0)), gate));
    ce_spawn(gate);
    ce_status status = expect_after(ce_wait(reader), rows[READERS], WORDS, salt + 1, 1);
    status = first_error(status, ce_wait_all(tm));
    for (int i = 1; i < READERS; i++)
        expect_after(status, rows[i], WORDS, salt + 1, 1);
    expect_after(status, rows[ROWS - 1], WORDS, salt, 0);
    return expect_after(status, rows[0], WORDS, 2 * (salt + 1), 2);
}

/* More entries than a kernel has arguments. */
ce_status long_lists(TaskManager *tm, uint32_t salt) {
    enum { ENTRIES = 17, LATE_PARAM = 30 };
    start_rows(salt);
    ListElement outputs[ENTRIES];
    HTask t = ce_create_task(tm, CE_TASK(double_through_alias));
    for (size_t i = 0; i < ENTRIES; i++) {
        ce_set_input(t, i, rows[i == 0 ? ENTRIES : i], sizeof *rows);
        outputs[i] = (ListElement){.addr = rows[i], .size = sizeof *rows};
    }
    ce_set_outputs(t, &(ListData){ENTRIES, outputs});
    ce_set_param(t, LATE_PARAM, 1);
    ce_flip(t);
    ce_spawn(on_gpu(t));
    ce_status status = ce_wait_all(tm);
    for (uint32_t i = 0; i < ENTRIES; i++)
        expect_after(status, rows[i], WORDS, 2 * (salt + (i == 0 ? ENTRIES : i) + 1), 2);
    return status;
}

/* The third launch makes a device move the bytes of the first two into one storage. */
ce_status index_spaces(TaskManager *tm, uint32_t salt) {
    enum { HALF = 1 << 16 };
    write_ramp(large, 2 * HALF, salt, 1);
    add_by_index(tm, large, HALF, 1, CE_GPU_ANY);
    add_by_index(tm, large + HALF, HALF, 1, CE_GPU_ANY);
    add_by_index(tm, large, 2 * HALF, 1, CE_GPU_ANY);
    add_by_index(tm, large, 2 * HALF, 1, CE_ANY);
    return expect_after(ce_wait_all(tm), large, 2 * HALF, salt + 3, 1);
}

ce_status reductions(TaskManager *tm, uint32_t salt) {
    static uint64_t sum;
    static uint32_t maximum;
    sum = maximum = 0;
    start_rows(salt);
    HTask t = task_writing(tm, CE_TASK(summarise), &sum, sizeof sum);
    ce_set_input(t, 0, rows[0], sizeof *rows);
    ce_slice_input(t, 0, ce_elements(WORD));
    ce_reduce(t, 0, CE_SUM, CE_UINT64);
    ce_set_output(t, 1, &maximum, sizeof maximum);
    ce_reduce(t, 1, CE_MAX, CE_UINT32);
    ce_set_output(t, 2, rows[1], sizeof *rows);
    ce_slice_output(t, 2, ce_elements(WORD));
    ce_overwrite(t, 2);
    ce_iterate(on_gpu(t), WORDS, 1, 1);
    ce_status status = ce_wait_all(tm);
    if (status == CE_OK) {
        EXPECT_EQUAL(sum, (uint64_t)salt * WORDS + WORDS * (WORDS - 1) / 2);
        EXPECT_EQUAL(maximum, salt + WORDS - 1);
    }
    return expect_after(status, rows[1], WORDS, salt, 1);
}

/* Updates that commute, after more writers than a cohort has gates; and tasks that reduce together. */
ce_status cohorts(TaskManager *tm, uint32_t salt) {
    enum { WRITERS = 8, MEMBERS = 4 };
    start_rows(salt);
    write_ramp(rows[2], WORDS, 0, 1);
    for (size_t i = 0; i < WRITERS; i++)
        ce_spawn(add_task(tm, rows[0] + i * (WORDS / WRITERS), WORDS / WRITERS, 1));
    for (int i = 0; i < MEMBERS; i++) {
        int where = i % 2 ? CE_GPU_ANY : CE_ANY;
        HTask update = add_task(tm, rows[0], WORDS, 1),
              count = task_writing(tm, CE_TASK(histogram), rows[1], sizeof *rows);
        ce_commute(update, 0);
        ce_spawn(placed(update, where));
        ce_set_input(count, 0, rows[2], sizeof *rows);
        ce_slice_input(count, 0, ce_elements(WORD));
        ce_reduce(count, 0, CE_SUM, CE_UINT32);
        ce_iterate(placed(count, where), WORDS, 1, 1);
    }
    ce_status status = expect_after(ce_wait_all(tm), rows[0], WORDS, salt + 1 + MEMBERS, 1);
    return expect_after(status, rows[1], WORDS, salt + 1 + MEMBERS, 1);
}

/* Adds parameter 0 to its words: one by a child, and the rest by a child like itself. */
static int add_by_children(SchedTask *s, void *rbuf, void *wbuf) {
    TaskManager *tm = ce_manager(s);
    uint32_t *words = ce_get_output(s, wbuf, 0);
    ce_spawn(on_gpu(add_task(tm, words, WORDS, 1)));
    if (ce_get_param(s, 0) == 1)
        return ce_wait_all(tm) != CE_OK;
    CE_EXTERN_TASK(add_by_children);
    HTask rest = task_writing(tm, CE_TASK(add_by_children), words, WORDS * WORD);
    ce_set_param(rest, 0, ce_get_param(s, 0) - 1);
    ce_spawn(rest);
    return 0;
}
CE_DEFINE_HOST_TASK(add_by_children);

ce_status nesting(TaskManager *tm, uint32_t salt) {
    enum { DEPTH = 3 };
    start_rows(salt);
    HTask t = task_writing(tm, CE_TASK(add_by_children), rows[0], sizeof *rows);
    ce_set_param(t, 0, DEPTH);
    ce_spawn(t);
    return expect_after(ce_wait_all(tm), rows[0], WORDS, salt + DEPTH, 1);
}

static void copy_and_spawn(void *tm) {
    memcpy(rows[1], rows[0], sizeof *rows);
    ce_spawn(add_task(tm, rows[1], WORDS, 1));
}

ce_status posts(TaskManager *tm, uint32_t salt) {
    start_rows(salt);
    HTask t = on_gpu(add_task(tm, rows[0], WORDS, 5));
    ce_set_post(t, copy_and_spawn, tm);
    ce_spawn(t);
    return expect_after(ce_wait_all(tm), rows[1], WORDS, salt + 6, 1);
}

static void *spawn_as_guest(void *tm) {
    ce_spawn(add_task(tm, rows[0], WORDS, 1));
    return (void *)(intptr_t)ce_wait_all(tm);
}

ce_status second_thread(TaskManager *tm, uint32_t salt) {
    start_rows(salt);
    pthread_t thread;
    if (pthread_create(&thread, NULL, spawn_as_guest, tm) != 0)
        return CE_OK;
    ce_spawn(add_task(tm, rows[1], WORDS, 1));
    void *theirs = NULL;
    pthread_join(thread, &theirs);
    ce_status status = first_error((ce_status)(intptr_t)theirs, ce_wait_all(tm));
    expect_after(status, rows[0], WORDS, salt + 1, 1);
    return expect_after(status, rows[1], WORDS, salt + 2, 1);
}

static ce_status add_while_kept(TaskManager *tm, uint32_t *words, uint32_t *scratch, uint32_t salt) {
    ce_spawn(on_gpu(affine_task(tm, words, scratch, WORDS, 1, 1)));
    ce_spawn(on_gpu(copy_task(tm, scratch, words, WORDS)));
    ce_status status = expect_after(ce_acquire(tm, words, CE_READ_WRITE), words, WORDS, salt + 1, 1);
    if (status != CE_OK)
        return status;
    write_ramp(words, WORDS, salt + 2, 1);
    status = ce_release(tm, words);
    ce_spawn(on_gpu(add_task(tm, words, WORDS, 1)));
    return status;
}

ce_status kept_buffers(TaskManager *tm, uint32_t salt) {
    enum { PINNED_BYTES = 64 << 10 };
    uint32_t *words = ce_allocate(tm, PINNED_BYTES), *scratch = ce_allocate_scratch(tm, WORDS * WORD);
    ce_status status = words && scratch ? ce_keep(tm, words, WORDS * WORD) : CE_ERR_MEMORY;
    if (status == CE_OK) {
        write_ramp(words, WORDS, salt, 1);
        status = add_while_kept(tm, words, scratch, salt);
        status = expect_after(first_error(status, ce_unkeep(tm, words)), words, WORDS, salt + 3, 1);
    }
    status = first_error(status, ce_free(tm, scratch));
    status = first_error(status, ce_free(tm, words));
    return first_error(status, ce_wait_all(tm));
}

static int increment(SchedTask *s, void *rbuf, void *wbuf) {
    ++*(uint32_t *)ce_get_output(s, wbuf, 0);
    return 0;
}
CE_DEFINE_HOST_TASK(increment);

/* Enough to grow the queues, the pools and the map of ranges. Half of the counters become ready at once. */
ce_status many_tasks(TaskManager *tm, uint32_t salt) {
    enum { RANGES = 40 };
    int counters = has_gpu(tm) ? 20 : 600; /* with a device, each edge allocates */
    static atomic_int count;
    count = 0;
    start_rows(salt);
    HTask gate = task_writing(tm, CE_TASK(increment), rows[1], WORD);
    for (int i = 0; i < counters; i++)
        ce_spawn(i % 2 ? after(counting_task(tm, &count), gate) : counting_task(tm, &count));
    for (size_t i = 0; i < RANGES; i++)
        ce_spawn(task_writing(tm, CE_TASK(increment), &rows[0][i], WORD));
    ce_spawn(gate);
    ce_status status = ce_wait_all(tm);
    if (status == CE_OK)
        EXPECT_EQUAL(count, counters);
    return expect_after(status, rows[0], RANGES, salt + 1, 1);
}

/* The body's failure must be reported, stop its dependant and nothing else, and then be forgotten. */
ce_status failing_body(TaskManager *tm, uint32_t salt) {
    start_rows(salt);
    ce_spawn(on_gpu(failing_task(tm, rows[0], WORDS, 0)));
    ce_spawn(on_gpu(copy_task(tm, rows[0], rows[1], WORDS)));
    HTask other = spawned(on_gpu(add_task(tm, rows[2], WORDS, 1)));
    ce_status status = expect_after(ce_wait(other), rows[2], WORDS, salt + 3, 1), all = ce_wait_all(tm);
    EXPECT(status != CE_OK || all != CE_OK);
    EXPECT_RAMP(rows[1], WORDS, salt + 1, 1);
    if (status != CE_OK || all != CE_ERR_TASK)
        return first_error(status, all);
    ce_spawn(on_gpu(failing_task(tm, rows[3], WORDS, 1)));
    ce_spawn(on_gpu(add_task(tm, rows[3], WORDS, 1)));
    return expect_after(ce_wait_all(tm), rows[3], WORDS, salt + 4, 1);
}

/* Enough runs for a second plan, with a new parameter and a plain task among them. */
ce_status recorded_graphs(TaskManager *tm, uint32_t salt) {
    enum { TASKS = 8, RUNS = 4 };
    start_rows(salt);
    ce_graph *graph = NULL;
    ce_status status = ce_begin_graph(tm);
    HTask first = spawned(add_task(tm, rows[0], WORDS, 1));
    add_by_index(tm, rows[0], WORDS, 1, CE_ANY);
    for (int i = 1; i < TASKS; i++)
        ce_spawn(after(copy_task(tm, rows[0], rows[i], WORDS), first));
    status = first_error(status, ce_end_graph(tm, &graph));
    for (int run = 0; run < RUNS && graph; run++) {
        ce_spawn_graph(graph);
        if (run == 1)
            ce_spawn(add_task(tm, rows[0], WORDS, 100));
        if (run == 2)
            ce_set_param(first, 1, 11);
    }
    if (graph)
        status = first_error(status, ce_wait(first));
    ce_free_graph(graph);
    return expect_after(first_error(status, ce_wait_all(tm)), rows[TASKS - 1], WORDS, salt + 2 * RUNS + 110,
                        1);
}

ce_status local_store(TaskManager *tm, uint32_t salt) {
    start_rows(salt);
    HTask t = task_writing(tm, CE_TASK(add_by_dma), rows[0], sizeof *rows);
    ce_set_input(t, 0, rows[4], sizeof *rows);
    ce_remote_input(t, 0);
    ce_remote_output(t, 0);
    ce_spawn(t);
    return expect_after(ce_wait_all(tm), rows[0], WORDS, 2 * salt + 4, 2);
}

static ce_status add_to_large(TaskManager *tm, size_t count, uint32_t salt) {
    write_ramp(large, count, salt, 1);
    add_by_index(tm, large, count, 1, CE_GPU_ANY);
    return expect_after(ce_wait_all(tm), large, count, salt + 1, 1);
}

/* Long enough for threads to carry it to a device that has its own memory. */
ce_status large_buffers(TaskManager *tm, uint32_t salt) {
    return add_to_large(tm, LARGE, salt);
}

/* Adds 1 to each word of a tile of a matrix whose rows have `pitch` words. */
static HTask add_to_tile(TaskManager *tm, uint32_t *first, size_t width, size_t height, size_t pitch) {
    HTask t = ce_create_task(tm, CE_TASK(affine_element));
    ce_set_input_tile(t, 0, first, width * WORD, height, pitch * WORD);
    ce_set_output_tile(t, 0, first, width * WORD, height, pitch * WORD);
    ce_slice_input(t, 0, ce_tiles(WORD, 1, pitch * WORD));
    ce_slice_output(t, 0, ce_tiles(WORD, 1, pitch * WORD));
    ce_set_param(t, 0, 1);
    ce_set_param(t, 1, 1);
    ce_iterate(on_gpu(t), width, height, 1);
    return t;
}

/* Three side by side, a wait that leaves two of them pending, and then one across those two. */
ce_status tiles(TaskManager *tm, uint32_t salt) {
    enum { WIDTH = 10, HEIGHT = 6 };
    start_rows(salt);
    HTask first = add_to_tile(tm, rows[0], WIDTH, HEIGHT, WORDS);
    for (size_t i = 1; i <= 2; i++)
        add_to_tile(tm, rows[0] + i * WIDTH, WIDTH, HEIGHT, WORDS);
    ce_status status = expect_after(ce_wait(first), rows[1], WIDTH, salt + 2, 1);
    add_to_tile(tm, rows[0] + WIDTH, 2 * WIDTH, HEIGHT, WORDS);
    status = first_error(status, ce_wait_all(tm));
    for (uint32_t row = 0; row < HEIGHT; row++) {
        expect_after(status, rows[row] + WIDTH, 2 * WIDTH, salt + row + WIDTH + 2, 1);
        EXPECT_RAMP(rows[row] + 3 * WIDTH, WIDTH, salt + row + 3 * WIDTH, 1);
    }
    return status;
}

ce_status large_tile(TaskManager *tm, uint32_t salt) {
    enum { WIDTH = 1100, PITCH = 1500, HEIGHT = 2000 };
    static uint32_t matrix[HEIGHT][PITCH];
    for (uint32_t row = 0; row < HEIGHT; row++)
        write_ramp(matrix[row], PITCH, salt + row, 1);
    add_to_tile(tm, matrix[0], WIDTH, HEIGHT, PITCH);
    ce_status status = ce_wait_all(tm);
    for (uint32_t row = 0; row < HEIGHT; row++) {
        expect_after(status, matrix[row], WIDTH, salt + row + 1, 1);
        EXPECT_RAMP(matrix[row] + WIDTH, PITCH - WIDTH, salt + row + WIDTH, 1);
    }
    return status;
}

/* For a device of 1 MiB. */
ce_status pieces(TaskManager *tm, uint32_t salt) {
    return add_to_large(tm, (3 << 19) / WORD, salt);
}

CE_FORKABLE(void, add_by_forks, uint32_t *, size_t);

static void add_by_forks(uint32_t *words, size_t count) {
    if (count == 1) {
        ++*words;
        return;
    }
    ce_fork_of(add_by_forks) lower = ce_fork(add_by_forks, words, count / 2);
    add_by_forks(words + count / 2, count - count / 2);
    ce_join(add_by_forks, lower);
}

static void add_to_row(TaskManager *tm, void *row) {
    add_by_forks(row, WORDS);
}

ce_status forks(TaskManager *tm, uint32_t salt) {
    start_rows(salt);
    ce_spawn(calling_task(tm, add_to_row, rows[0]));
    return expect_after(ce_wait_all(tm), rows[0], WORDS, salt + 1, 1);
}

ce_status cancelling(TaskManager *tm, uint32_t salt) {
    start_rows(salt);
    HTask t = add_task(tm, rows[0], WORDS, 1);
    ce_cancel(t);
    ce_spawn(t);
    ce_spawn(copy_task(tm, rows[0], rows[1], WORDS));
    ce_status status = ce_wait_all_within(tm, 1000);
    EXPECT(status != CE_OK);
    EXPECT_RAMP(rows[1], WORDS, salt + 1, 1);
    return status == CE_ERR_CANCELLED ? CE_OK : status;
}
