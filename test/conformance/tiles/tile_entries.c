/* What a body sees of a tile or a box, what runs beside it, and the mistakes in declaring one. */
#include "conformance/support.h"

CE_EXTERN_TASK(mix_boxes);

enum { PITCH = 64, PLANE_PITCH = 16 * PITCH, GRID = 8 * PLANE_PITCH };

/* Its other entries are empty, and the caller declares output 1. */
static HTask box_task(TaskManager *tm) {
    HTask t = task_writing(tm, CE_TASK(mix_boxes), new_words(1), WORD);
    ce_set_input(t, 0, NULL, 0);
    ce_set_input(t, 1, NULL, 0);
    return t;
}

static HTask tile_task(TaskManager *tm, void *first, size_t row_bytes, size_t rows, size_t pitch) {
    HTask t = box_task(tm);
    ce_set_output_tile(t, 1, first, row_bytes, rows, pitch);
    return t;
}

static int note_shape(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    *(ce_shape *)ce_get_output(s, wbuf, 0) = ce_get_input_shape(s, 0);
    return 0;
}
CE_DEFINE_HOST_TASK(note_shape);

static void expect_shape(HTask t, ce_shape expected) {
    ce_shape seen = {0};
    ce_set_output(t, 0, &seen, sizeof seen);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_BYTES(&seen, &expected, sizeof seen);
}

TEST(a_body_takes_the_sizes_of_a_tile_or_a_box_from_its_shape) {
    const ce_shape tile = {8, 3, PITCH, .planes = 1}, box = {8, 3, PITCH, .planes = 2, .plane_pitch = 200};
    char *grid = test_memory(GRID);
    HTask t = ce_create_task(tm, CE_TASK(note_shape));
    ce_set_input_tile(t, 0, grid, 8, 3, PITCH);
    expect_shape(t, tile);

    ce_set_input_box(t = ce_create_task(tm, CE_TASK(note_shape)), 0, grid, 8, 3, PITCH, 2, 200);
    expect_shape(t, box);

    ce_set_input_box(t = ce_create_task(tm, CE_TASK(note_shape)), 0, grid, 8, 3, PITCH, 2, 200);
    ce_slice_input(t, 0, ce_elements(2));
    ce_slice_input(t, 0, (ce_slice){0});
    expect_shape(t, box);

    ce_set_input_tile(t = ce_create_task(tm, CE_TASK(note_shape)), 0, grid, 8, 3, PITCH);
    ce_slice_input(t, 0, ce_with_halo((ce_slice){.offset = PITCH + 5, .bytes = 2}, 9, 0));
    expect_shape(t, (ce_shape){2, 1, PITCH, .before = 5, .after = 1, .planes = 1});
}

TEST(a_tile_without_bytes_is_an_empty_entry_and_a_run_replaces_a_tile) {
    HTask t = ce_create_task(tm, CE_TASK(note_shape));
    ce_set_input_tile(t, 0, NULL, 8, 0, PITCH);
    expect_shape(t, (ce_shape){.rows = 1, .planes = 1});

    ce_set_input_tile(t = ce_create_task(tm, CE_TASK(note_shape)), 0, test_memory(GRID), 8, 3, PITCH);
    ce_set_input(t, 0, test_memory(GRID), 100);
    expect_shape(t, (ce_shape){100, 1, .planes = 1});
}

/* A wait for a task that follows an unspawned one is a deadlock. */
TEST(blocks_of_a_stencil_wait_only_for_their_neighbours) {
    enum { BLOCKS = 8, SIDE = 4, HELD = 3 };
    char *grids[] = {test_memory(GRID), test_memory(GRID)};
    atomic_int gates_run = 0;
    HTask gate = counting_task(tm, &gates_run), tasks[BLOCKS][BLOCKS];
    for (size_t i = 0; i < 2 * BLOCKS * BLOCKS; i++) {
        size_t x = i % BLOCKS, y = i / BLOCKS % BLOCKS, sweep = i / BLOCKS / BLOCKS,
               corner = (y * PITCH + x) * SIDE;
        HTask t = tasks[y][x] = tile_task(tm, grids[1 - sweep] + corner + PITCH + 1, SIDE, SIDE, PITCH);
        ce_set_input_tile(t, 0, grids[sweep] + corner, SIDE + 2, SIDE + 2, PITCH);
        ce_spawn(sweep == 0 && x == HELD && y == HELD ? after(t, gate) : t);
    }
    for (int y = 0; y < BLOCKS; y++)
        for (int x = 0; x < BLOCKS; x++)
            if (x < HELD - 1 || x > HELD + 1 || y < HELD - 1 || y > HELD + 1)
                EXPECT_OK(ce_wait(tasks[y][x]));
    ce_spawn(gate);
    EXPECT_OK(ce_wait_all(tm));
}

TEST(tile_with_an_impossible_pitch_or_address_is_refused) {
    char *grid = test_memory(GRID),
         *last = (char *)(UINTPTR_MAX - PITCH); /* NOLINT(performance-no-int-to-ptr) */
    EXPECT_REFUSED(tm, ce_spawn(tile_task(tm, grid, 9, 2, 8)), "mix_boxes", "smaller than its row");
    EXPECT_REFUSED(tm, ce_spawn(tile_task(tm, last, 8, 3, PITCH)), "mix_boxes", "wraps");
    EXPECT_REFUSED(tm, ce_spawn(tile_task(tm, grid, 8, 2, (size_t)-PITCH)), "mix_boxes", "wraps");
    EXPECT_REFUSED(tm, ce_spawn(tile_task(tm, grid, 8, SIZE_MAX / PITCH + 2, PITCH)), "mix_boxes", "wraps");
    EXPECT_REFUSED(tm, ce_spawn(tile_task(tm, NULL, 8, 2, PITCH)), "mix_boxes", "null");
    HTask t = box_task(tm);
    ce_set_output_box(t, 1, grid, 8, 3, PITCH, 2, 2 * PITCH + 7);
    EXPECT_REFUSED(tm, ce_spawn(t), "mix_boxes", "smaller than its plane");
    ce_set_output_box(t = box_task(tm), 1, grid, 8, 3, PITCH, SIZE_MAX, PLANE_PITCH);
    EXPECT_REFUSED(tm, ce_spawn(t), "mix_boxes", "wraps");
}

/* The rows of the second start at 8, 80, 152 and so on, and its eighth is the first to reach column 0. */
static HTask with_skewed_output(TaskManager *tm, char *grid, size_t rows) {
    HTask t = tile_task(tm, grid, 1, 16, PITCH);
    ce_set_output_tile(t, 2, grid + 8, 1, rows, PITCH + 8);
    return t;
}

TEST(entries_of_one_task_may_interleave_but_not_share_a_written_byte) {
    char *grid = test_memory(GRID);
    EXPECT_OK(ce_wait(spawned(with_skewed_output(tm, grid, 7))));
    EXPECT_REFUSED(tm, ce_spawn(with_skewed_output(tm, grid, 8)), "mix_boxes", "output 2 overlaps output 1");
    HTask t = tile_task(tm, grid, 8, 4, PITCH);
    ce_set_input(t, 0, grid + 2 * PITCH + 7, PITCH - 8);
    EXPECT_REFUSED(tm, ce_spawn(t), "mix_boxes", "output 1 overlaps input 0");
}

static HTask sliced(HTask t, ce_slice slice) {
    ce_slice_output(t, 1, slice);
    return t;
}

TEST(slices_that_do_not_fit_a_tile_or_a_grid_are_refused) {
    char *grid = test_memory(GRID);
    EXPECT_REFUSED(tm, ce_spawn(sliced(tile_task(tm, grid, 8, 4, PITCH), ce_tiles(2, 2, 8))), NULL,
                   "another pitch");
    EXPECT_REFUSED(tm, ce_iterate(sliced(tile_task(tm, grid, 8, 4, PITCH), ce_elements(4)), 3, 1, 1), NULL,
                   "outside its tile");
    HTask t = box_task(tm);
    ce_set_output(t, 1, grid, GRID - PITCH);
    EXPECT_REFUSED(tm, ce_spawn(sliced(t, ce_boxes(8, 2, 2, PITCH, PLANE_PITCH))), NULL, "whole planes");
    ce_set_output(t = box_task(tm), 1, grid, GRID);
    EXPECT_REFUSED(tm, ce_spawn(sliced(t, ce_with_halo_planes(ce_boxes(8, 2, 2, PITCH, PLANE_PITCH), 1))),
                   NULL, "halo");
}

TEST(a_tile_is_neither_reduced_into_nor_copied_by_a_flip) {
    char *grid = test_memory(GRID);
    HTask t = tile_task(tm, grid, 8, 4, PITCH);
    ce_reduce(t, 1, CE_SUM, CE_UINT32);
    EXPECT_REFUSED(tm, ce_spawn(t), "mix_boxes", "reduction");
    t = tile_task(tm, grid, 8, 4, PITCH);
    ce_set_input(t, 0, new_words(1), WORD);
    ce_set_input_tile(t, 1, grid + 8, 8, 4, PITCH);
    ce_flip(t);
    EXPECT_REFUSED(tm, ce_spawn(t), "mix_boxes", "ce_flip cannot copy");
}
