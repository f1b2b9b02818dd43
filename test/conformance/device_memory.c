/* Large transfers, and working sets that exceed a device's memory. */
#include "support.h"

#include <stdio.h>
#include <string.h>

CE_EXTERN_TASK(affine_at_x);
CE_EXTERN_TASK(sum_neighbours);

enum { MIB = 1 << 20, MIB_WORDS = MIB / WORD, CAP_MIB = 4, RUN_BYTES = 4096, RUN_WORDS = RUN_BYTES / WORD };

static size_t runs_in(size_t bytes) {
    return (bytes + RUN_BYTES - 1) / RUN_BYTES;
}

static void iterate_in_runs(HTask t, size_t count) {
    ce_slice_input(t, 0, ce_elements(RUN_BYTES));
    ce_slice_output(t, 0, ce_elements(RUN_BYTES));
    ce_iterate(placed(t, CE_GPU(0)), runs_in(count * WORD), 1, 1);
}

/* Both buffers have a byte to spare on each side. The input's pattern has no short period. */
static void check_neighbour_sums(TaskManager *tm, uint8_t *in, uint8_t *out, size_t bytes) {
    uint8_t *expected = test_memory(bytes + 2);
    memset(in, 0, bytes + 2);
    memset(out, 0, bytes + 2);
    for (size_t i = 1; i <= bytes; i++)
        in[i] = (uint8_t)((uint32_t)i * 2654435761U >> 24);
    for (size_t i = 1; i <= bytes; i++)
        expected[i] = (uint8_t)(in[i - 1] + in[i] + in[i + 1] + 1);
    HTask t = overwriting(task_writing(tm, CE_TASK(sum_neighbours), out + 1, bytes));
    ce_set_input(t, 0, in + 1, bytes);
    ce_slice_input(t, 0, ce_with_halo(ce_elements(RUN_BYTES), 1, 0));
    ce_slice_output(t, 0, ce_elements(RUN_BYTES));
    ce_iterate(placed(t, CE_GPU(0)), runs_in(bytes), 1, 1);
    set_context("%zu bytes", bytes);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(out, expected, bytes + 2);
}

static const size_t odd_sizes[] = {65533, 65537, MIB + 3, 4 * MIB - 1, 19 * MIB + 4099};

TEST(pinned_memory_moves_at_odd_sizes) {
    if (skip_without_gpu(tm))
        return;
    for (size_t i = 0; i < COUNT_OF(odd_sizes); i++) {
        uint8_t *in = ce_allocate(tm, odd_sizes[i] + 2), *out = ce_allocate(tm, odd_sizes[i] + 2);
        if (!EXPECT(in && out))
            return;
        EXPECT_EQUAL(((uintptr_t)in | (uintptr_t)out) % 128, 0);
        check_neighbour_sums(tm, in, out, odd_sizes[i]);
        EXPECT_OK(ce_free(tm, in));
        EXPECT_OK(ce_free(tm, out));
    }
}

TEST(ordinary_memory_moves_at_odd_sizes) {
    if (skip_without_gpu(tm))
        return;
    for (size_t i = 0; i < COUNT_OF(odd_sizes); i++)
        check_neighbour_sums(tm, test_memory(odd_sizes[i] + 2), test_memory(odd_sizes[i] + 2), odd_sizes[i]);
}

static void run_under_cap(TaskManager *tm, void (*check)(TaskManager *capped)) {
    if (skip_without_gpu(tm))
        return;
    TaskManager *capped = open_manager((ce_options){.device_mib = CAP_MIB});
    check(capped);
    EXPECT_OK(ce_close(capped));
}

/* The first buffer is kept and the second is scratch, so the device holds their only current copies. */
static void cycle_through_buffers(TaskManager *tm) {
    enum { BUFFERS = 3 * CAP_MIB, ROUNDS = 3 };
    uint32_t *buffers[BUFFERS], *scratch = ce_allocate_scratch(tm, MIB);
    for (uint32_t i = 0; i < BUFFERS; i++)
        buffers[i] = new_ramp(MIB_WORDS, i, 1);
    EXPECT_OK(ce_keep(tm, buffers[0], MIB));
    iterate_in_runs(overwriting(copy_task(tm, buffers[1], scratch, MIB_WORDS)), MIB_WORDS);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < BUFFERS; i++)
            iterate_in_runs(add_task(tm, i == 1 ? scratch : buffers[i], MIB_WORDS, 100), MIB_WORDS);
        if (round == 0)
            EXPECT_OK(ce_wait_all(tm));
    }
    iterate_in_runs(copy_task(tm, scratch, buffers[1], MIB_WORDS), MIB_WORDS);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT(ce_get_stats(tm).upload_bytes >= (uint64_t)2 * (BUFFERS - CAP_MIB) * MIB);
    EXPECT_OK(ce_unkeep(tm, buffers[0]));
    for (uint32_t i = 0; i < BUFFERS; i++)
        EXPECT_RAMP(buffers[i], MIB_WORDS, i + 100 * ROUNDS, 1);
}

TEST(working_set_beyond_the_device_runs_by_eviction) {
    run_under_cap(tm, cycle_through_buffers);
}

static void chain_oversized_launches(TaskManager *tm) {
    enum { COUNT = 3 * CAP_MIB * MIB_WORDS + 5 };
    uint32_t *in = new_ramp(COUNT, 0, 1), *out = new_words(COUNT);
    iterate_in_runs(add_task(tm, in, MIB_WORDS, 7),
                    MIB_WORDS); /* leaves a part current on the device alone */
    iterate_in_runs(overwriting(affine_task(tm, in, out, COUNT, 3, 1)), COUNT);
    iterate_in_runs(add_task(tm, out, COUNT, 10), COUNT);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(ce_get_stats(tm).gpu_tasks, 3);
    EXPECT_RAMP(out, MIB_WORDS, 3 * 7 + 11, 3);
    EXPECT_RAMP(out + MIB_WORDS, COUNT - MIB_WORDS, 3 * MIB_WORDS + 11, 3);
}

TEST(sliced_launch_beyond_the_device_runs_in_strips) {
    run_under_cap(tm, chain_oversized_launches);
}

/* The launch leaves out the last columns, which must keep their bytes. */
static void run_oversized_tiles(TaskManager *tm) {
    enum { WIDTH = 1000, HEIGHT = 2501, TILE_WIDTH = 96, TILE_HEIGHT = 8, TILES_X = WIDTH / TILE_WIDTH };
    uint32_t *matrix = new_ramp(WIDTH * HEIGHT, 0, 1), *expected = new_ramp(WIDTH * HEIGHT, 0, 1);
    for (size_t i = 0; i < WIDTH * HEIGHT; i++)
        expected[i] += i % WIDTH < TILES_X * TILE_WIDTH ? 5 : 0;
    HTask t = add_task(tm, matrix, WIDTH * HEIGHT, 5);
    ce_slice tiles = ce_tiles(TILE_WIDTH * WORD, TILE_HEIGHT, WIDTH * WORD);
    ce_slice_input(t, 0, tiles);
    ce_slice_output(t, 0, tiles);
    ce_iterate(placed(t, CE_GPU(0)), TILES_X, (HEIGHT + TILE_HEIGHT - 1) / TILE_HEIGHT, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(matrix, expected, WIDTH * HEIGHT * WORD);
}

TEST(tiles_beyond_the_device_run_in_strips) {
    run_under_cap(tm, run_oversized_tiles);
}

static void run_oversized_halos(TaskManager *tm) {
    enum { BYTES = 2 * CAP_MIB * MIB + 77 };
    check_neighbour_sums(tm, test_memory(BYTES + 2), test_memory(BYTES + 2), BYTES);
}

TEST(halos_reach_across_strips) {
    run_under_cap(tm, run_oversized_halos);
}

static void fail_in_the_last_strip(TaskManager *tm) {
    enum { COUNT = 2 * CAP_MIB * MIB_WORDS, INDICES = COUNT / RUN_WORDS };
    HTask t = failing_task(tm, new_words(COUNT), COUNT, INDICES - 1);
    ce_slice_output(t, 0, ce_elements(RUN_BYTES));
    ce_iterate(placed(t, CE_GPU(0)), INDICES, 1, 1);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", "42");
}

TEST(failure_in_a_strip_fails_the_task) {
    run_under_cap(tm, fail_in_the_last_strip);
}

static void run_unsliced_giant(TaskManager *tm) {
    enum { COUNT = 2 * CAP_MIB * MIB_WORDS };
    uint32_t *words = new_words(COUNT);
    char needed[32], available[32];
    (void)snprintf(needed, sizeof needed, "%zu", COUNT * WORD);
    (void)snprintf(available, sizeof available, "%d", CAP_MIB * MIB);
    ce_spawn(placed(fill_task(tm, words, COUNT, 1), CE_GPU(0)));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_MEMORY, "fill", needed);
    EXPECT_CONTAINS(ce_error(tm), available);
    EXPECT_OK(ce_wait(spawned(placed(fill_task(tm, words, WORDS, 2), CE_GPU(0)))));
    EXPECT_RAMP(words, WORDS, 2, 0);
}

TEST(task_that_cannot_fit_the_device_is_told_both_sizes) {
    run_under_cap(tm, run_unsliced_giant);
}

/* Often enough for `any` to want a trial on the device. */
static void repeat_unsliced_giant(TaskManager *tm) {
    enum { COUNT = 2 * CAP_MIB * MIB_WORDS, LAUNCHES = 20 };
    uint32_t *words = new_ramp(COUNT, 0, 1);
    for (int i = 0; i < LAUNCHES; i++) {
        ce_iterate(affine_task_of(tm, CE_TASK(affine_at_x), words, words, COUNT, 1, 1), COUNT, 1, 1);
        EXPECT_OK(ce_wait_all(tm));
    }
    EXPECT_RAMP(words, COUNT, LAUNCHES, 1);
}

TEST(task_that_cannot_fit_the_device_stays_on_the_spes) {
    if (!skip_without_spes(tm, 1))
        run_under_cap(tm, repeat_unsliced_giant);
}
