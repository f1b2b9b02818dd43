/* Which bytes of tiles, boxes and partial slices go to a device, a rank or a local store, and in how many
 * commands. */
#include "conformance/support.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

CE_EXTERN_TASK(update_tile);
CE_EXTERN_TASK(seven_points);
CE_EXTERN_TASK(brighten);

/* Of words. */
typedef struct Tile {
    uint32_t *first;
    size_t width, rows, pitch;
} Tile;

static bool has_other_memory(TaskManager *tm) {
    return has_gpu(tm) || ce_get_info(tm).ranks > 1;
}

static HTask away(TaskManager *tm, HTask t) {
    return ce_get_info(tm).ranks > 1 ? placed(t, CE_RANK(1)) : on_gpu(t);
}

/* Expects so many words to have left the host and come back since `mark`, if there is anywhere to go. */
static void expect_words_moved(Site site, TaskManager *tm, const ce_stats *mark, size_t out, size_t back) {
    ce_stats now = ce_get_stats(tm);
    size_t word = has_other_memory(tm) ? WORD : 0;
    site.expression = "bytes out";
    expect_equal(
        site, (int64_t)(now.upload_bytes + now.scattered_bytes - mark->upload_bytes - mark->scattered_bytes),
        (int64_t)(out * word));
    site.expression = "bytes back";
    expect_equal(
        site,
        (int64_t)(now.download_bytes + now.gathered_bytes - mark->download_bytes - mark->gathered_bytes),
        (int64_t)(back * word));
}

#define EXPECT_WORDS_MOVED(tm, mark, out, back) expect_words_moved(SITE(""), tm, mark, out, back)

static HTask update_task(TaskManager *tm, Tile out, Tile a, Tile b) {
    HTask t = ce_create_task(tm, CE_TASK(update_tile));
    ce_set_input_tile(t, 0, a.first, a.width * WORD, a.rows, a.pitch * WORD);
    ce_set_input_tile(t, 1, b.first, b.width * WORD, b.rows, b.pitch * WORD);
    ce_set_output_tile(t, 0, out.first, out.width * WORD, out.rows, out.pitch * WORD);
    return away(tm, t);
}

static const Tile no_tile;

/* Spawns update_tile, and does the same in a model that lies `to_model` words further on. */
static HTask update(TaskManager *tm, ptrdiff_t to_model, Tile out, Tile a, Tile b) {
    for (size_t y = 0; y < out.rows; y++) {
        for (size_t x = 0; x < out.width; x++) {
            uint32_t *word = out.first + to_model + y * out.pitch + x;
            *word = 3 * *word + (x < a.width && y < a.rows ? (a.first + to_model)[y * a.pitch + x] : 0) +
                    (x < b.width && y < b.rows ? (b.first + to_model)[y * b.pitch + x] : 0);
        }
    }
    return spawned(update_task(tm, out, a, b));
}

/* A ramp, and then the same again. */
static uint32_t *new_matrix_and_model(size_t count) {
    uint32_t *words = new_ramp(2 * count, 1, 7);
    write_ramp(words + count, count, 1, 7);
    return words;
}

/* The order of an LU factorisation, in a matrix whose rows are longer than it is wide. */
TEST(tiled_factorisation_moves_each_tile_once_as_one_rectangle) {
    enum { TILES = 5, SIDE = 50, N = TILES * SIDE, PITCH = N + 13, COUNT = N * PITCH };
    uint32_t *a = new_matrix_and_model(COUNT);
    Tile at[TILES][TILES];
    for (size_t i = 0; i < TILES * TILES; i++)
        at[i / TILES][i % TILES] = (Tile){a + i / TILES * SIDE * PITCH + i % TILES * SIDE, SIDE, SIDE, PITCH};
    ce_stats mark = ce_get_stats(tm);
    for (int k = 0; k < TILES; k++)
        for (int i = k; i < TILES; i++)
            for (int j = k; j < TILES; j++)
                update(tm, COUNT, at[i][j], j > k ? at[i][k] : no_tile, i > k ? at[k][j] : no_tile);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(a, a + COUNT, COUNT * WORD);
    EXPECT_WORDS_MOVED(tm, &mark, N * N, N * N);
    ce_stats now = ce_get_stats(tm);
    EXPECT(now.uploads - mark.uploads <= TILES * TILES && now.downloads - mark.downloads <= TILES * TILES);
    EXPECT(now.dma_puts - mark.dma_puts <= TILES * TILES * TILES);
}

/* The matrix takes 2 GiB of addresses, and to touch any byte but the tiles' is fatal. */
TEST(tile_of_a_huge_matrix_takes_its_own_room_and_leaves_the_gaps_alone) {
    enum { ROWS = 16, PITCH = 32 << 20, WIDTH = 700 };
    size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = (size_t)ROWS * PITCH * WORD;
    uint32_t *matrix = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (skip_if(matrix == MAP_FAILED, "too few addresses"))
        return;
    Tile in = {matrix + page / WORD, WIDTH, ROWS, PITCH},
         out = {matrix + 4 * page / WORD - WIDTH, WIDTH, ROWS, PITCH};
    for (size_t y = 0; y < ROWS; y++) {
        for (size_t i = 1; i <= 3; i += 2)
            EXPECT_EQUAL(mprotect((char *)(matrix + y * PITCH) + i * page, page, PROT_READ | PROT_WRITE), 0);
        write_ramp(in.first + y * PITCH, WIDTH, (uint32_t)y, 1);
        write_ramp(out.first + y * PITCH, WIDTH, 5, 2);
    }
    tm = open_manager((ce_options){.device_mib = 1});
    ce_stats mark = ce_get_stats(tm);
    ce_spawn(update_task(tm, out, in, no_tile));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_WORDS_MOVED(tm, &mark, 2 * ROWS * WIDTH, ROWS * WIDTH);
    for (size_t y = 0; y < ROWS; y++)
        EXPECT_RAMP(out.first + y * PITCH, WIDTH, 15 + (uint32_t)y, 7);
    EXPECT_OK(ce_close(tm));
    munmap(matrix, bytes);
}

/* Fails if more pages around the start of a row of its input take memory than the row can need. */
static int check_pages(SchedTask *s, void *rbuf, void *wbuf) {
    enum { AROUND = 64 };
    const char *row = ce_get_input(s, rbuf, 0);
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    unsigned char is_resident[AROUND];
    if (mincore((void *)((uintptr_t)row / (AROUND * page) * (AROUND * page)), AROUND * page, is_resident) !=
        0)
        return 1;
    int count = 0;
    for (int i = 0; i < AROUND; i++)
        count += is_resident[i] & 1;
    return count > 2 ? 2 : 0;
}
CE_DEFINE_CPU_TASK(check_pages);

TEST(rank_takes_no_memory_for_the_gaps_in_a_tile) {
    enum { ROWS = 4, PITCH = 4 << 20 };
    if (skip_if(ce_get_info(tm).ranks < 2, "needs a second rank"))
        return;
    tm = open_manager((ce_options){0}); /* whose ranks have no pages yet */
    HTask t = placed(ce_create_task(tm, CE_TASK(check_pages)), CE_RANK(1));
    ce_set_input_tile(t, 0, test_memory(ROWS * PITCH), 100, ROWS, PITCH);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_OK(ce_close(tm));
}

TEST(host_may_use_the_bytes_between_the_rows_of_a_pending_tile) {
    enum { SIDE = 40, COUNT = SIDE * SIDE };
    uint32_t *a = new_matrix_and_model(COUNT);
    Tile left = {a, SIDE / 2, SIDE, SIDE}, right = {a + SIDE / 2, SIDE / 2, SIDE, SIDE};
    ce_stats mark = ce_get_stats(tm);
    HTask first = update(tm, COUNT, left, no_tile, no_tile);
    update(tm, COUNT, right, no_tile, no_tile);
    EXPECT_OK(ce_wait(first));
    for (size_t y = 0; y < SIDE; y++) {
        EXPECT_BYTES(a + y * SIDE, a + COUNT + y * SIDE, SIDE / 2 * WORD);
        a[y * SIDE] = a[COUNT + y * SIDE] = 99;
    }
    update(tm, COUNT, right, left, no_tile);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(a, a + COUNT, COUNT * WORD);
    EXPECT_WORDS_MOVED(tm, &mark, COUNT + COUNT / 2, COUNT);
}

/* Every other row of the first tile is in the second, and the third cuts across both. */
TEST(tiles_of_different_pitches_move_each_byte_once) {
    enum { COUNT = 64 * 64 };
    uint32_t *a = new_matrix_and_model(COUNT);
    const Tile tiles[] = {
        {a + 3, 20, 60, 64}, {a + 10, 30, 30, 128}, {a + 1, 9, 100, 37}, {a + 2, 1, 1000, 4}};
    bool is_used[COUNT] = {0};
    size_t used = 0;
    ce_stats mark = ce_get_stats(tm);
    for (size_t i = 0; i < 2 * COUNT_OF(tiles); i++) {
        Tile tile = tiles[i % COUNT_OF(tiles)];
        update(tm, COUNT, tile, no_tile, no_tile);
        for (size_t word = 0; word < tile.width * tile.rows; word++) {
            bool *flag =
                &is_used[(size_t)(tile.first - a) + word / tile.width * tile.pitch + word % tile.width];
            used += !*flag;
            *flag = true;
        }
    }
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(a, a + COUNT, COUNT * WORD);
    EXPECT_WORDS_MOVED(tm, &mark, used, used);
}

/* The second lies within the first, and the third reaches past it. */
TEST(pitch_of_a_tile_stays_a_whole_number_of_its_elements) {
    enum { PITCH = 3 * 5 * 7 * 64, ROWS = 9 };
    static const struct {
        size_t first, count, size;
    } tiles[] = {{0, 43, 3}, {5, 11, 5}, {70, 13, 7}, {3000, 50, 24}};
    uint8_t *pixels = test_memory(ROWS * PITCH), *model = test_memory(ROWS * PITCH);
    for (size_t i = 0; i < COUNT_OF(tiles); i++) {
        size_t bytes = tiles[i].count * tiles[i].size;
        HTask t = ce_create_task(tm, CE_TASK(brighten));
        ce_set_output_tile(t, 0, pixels + tiles[i].first, bytes, ROWS, PITCH);
        ce_set_param(t, 0, (int64_t)tiles[i].size);
        ce_spawn(away(tm, t));
        for (size_t at = 0; at < bytes * ROWS; at++)
            model[tiles[i].first + at / bytes * PITCH + at % bytes]++;
    }
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(pixels, model, ROWS * PITCH);
}

TEST(slices_that_reach_part_of_an_entry_move_only_that) {
    enum { GROUPS = 50, STEP = 16, TAKEN = 3, FIRST = 100 };
    for (int overwrites = 0; overwrites <= 1; overwrites++) {
        uint32_t *words = new_ramp(WORDS, 0, 1), *expected = new_ramp(WORDS, 0, 1);
        for (size_t i = 0; i < GROUPS * TAKEN; i++)
            expected[FIRST + i / TAKEN * STEP + i % TAKEN] = 77;
        ce_stats mark = ce_get_stats(tm);
        HTask t = away(tm, fill_task(tm, words, WORDS, 77));
        ce_slice_output(t, 0,
                        (ce_slice){.offset = FIRST * WORD, .stride_x = STEP * WORD, .bytes = TAKEN * WORD});
        ce_iterate(overwrites ? overwriting(t) : t, GROUPS, 1, 1);
        EXPECT_OK(ce_wait_all(tm));
        EXPECT_BYTES(words, expected, WORDS * WORD);
        EXPECT_WORDS_MOVED(tm, &mark, overwrites ? 0 : GROUPS * TAKEN, GROUPS * TAKEN);
    }
}

TEST(tile_across_a_kept_buffer_comes_home_but_for_that) {
    enum { SIDE = 30, COUNT = SIDE * SIDE, KEPT = 10 * SIDE + 5 };
    uint32_t *a = new_matrix_and_model(COUNT);
    EXPECT_OK(ce_keep(tm, a, KEPT * WORD));
    ce_stats mark = ce_get_stats(tm);
    update(tm, COUNT, (Tile){a, 20, SIDE, SIDE}, no_tile, no_tile);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(a + KEPT, a + COUNT + KEPT, (COUNT - KEPT) * WORD);
    EXPECT_WORDS_MOVED(tm, &mark, 20 * SIDE, 20 * SIDE - 205);
    EXPECT_OK(ce_unkeep(tm, a));
    EXPECT_BYTES(a, a + COUNT, COUNT * WORD);
}

TEST(acquired_buffer_between_the_rows_of_a_tile_is_no_obstacle) {
    enum { SIDE = 30, COUNT = SIDE * SIDE };
    uint32_t *a = new_matrix_and_model(COUNT);
    EXPECT_OK(ce_keep(tm, a + 20, 10 * WORD));
    EXPECT_OK(ce_acquire(tm, a + 20, CE_READ_WRITE));
    update(tm, COUNT, (Tile){a, 20, SIDE, SIDE}, no_tile, no_tile);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_REFUSED(tm, ce_spawn(update_task(tm, (Tile){a, 21, SIDE, SIDE}, no_tile, no_tile)), "update_tile",
                   "acquired");
    EXPECT_OK(ce_unkeep(tm, a + 20));
    EXPECT_BYTES(a, a + COUNT, COUNT * WORD);
}

/* ---- A stencil in three dimensions, on a grid that is larger than a local store ---- */

enum { NX = 50, NY = 44, NZ = 38, CELLS = NX * NY * NZ, BLOCK = 16 };

static void sweep_serially(uint32_t *out, const uint32_t *in) {
    for (int i = 0; i < CELLS; i++) {
        int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        out[i] = in[i] + (x > 0 ? 2 * in[i - 1] : 0) + (x + 1 < NX ? 3 * in[i + 1] : 0) +
                 (y > 0 ? 5 * in[i - NX] : 0) + (y + 1 < NY ? 7 * in[i + NX] : 0) +
                 (z > 0 ? 11 * in[i - NX * NY] : 0) + (z + 1 < NZ ? 13 * in[i + NX * NY] : 0);
    }
}

static ce_slice block_slices(void) {
    return ce_boxes(BLOCK * WORD, BLOCK, BLOCK, NX * WORD, NX * NY * WORD);
}

static ce_slice with_halos(ce_slice slice) {
    return ce_with_halo_planes(ce_with_halo(slice, WORD, 1), 1);
}

static size_t blocks_along(size_t length) {
    return (length + BLOCK - 1) / BLOCK;
}

static void sweep_as_one_launch(TaskManager *tm, uint32_t *out, const uint32_t *in) {
    HTask t = task_writing(tm, CE_TASK(seven_points), out, CELLS * WORD);
    ce_set_input(t, 0, in, CELLS * WORD);
    ce_slice_input(t, 0, with_halos(block_slices()));
    ce_slice_output(t, 0, block_slices());
    ce_iterate(overwriting(away(tm, t)), blocks_along(NX), blocks_along(NY), blocks_along(NZ));
}

/* A task for each block. Its input is a box that is larger by the halo. */
static void sweep_by_blocks(TaskManager *tm, uint32_t *out, const uint32_t *in) {
    static const size_t lengths[] = {NX, NY, NZ}, steps[] = {1, NX, NX * NY};
    for (size_t i = 0; i < blocks_along(NX) * blocks_along(NY) * blocks_along(NZ); i++) {
        size_t inner[3], outer[3], first = 0, lead = 0;
        for (size_t axis = 0, rest = i; axis < 3; rest /= blocks_along(lengths[axis++])) {
            size_t from = rest % blocks_along(lengths[axis]) * BLOCK;
            inner[axis] = from + BLOCK < lengths[axis] ? BLOCK : lengths[axis] - from;
            outer[axis] = (from > 0) + inner[axis] + (from + BLOCK < lengths[axis]);
            first += from * steps[axis];
            lead += from > 0 ? steps[axis] : 0;
        }
        HTask t = ce_create_task(tm, CE_TASK(seven_points));
        ce_set_input_box(t, 0, in + first - lead, outer[0] * WORD, outer[1], NX * WORD, outer[2],
                         NX * NY * WORD);
        ce_set_output_box(t, 0, out + first, inner[0] * WORD, inner[1], NX * WORD, inner[2], NX * NY * WORD);
        ce_slice slice = ce_boxes(inner[0] * WORD, inner[1], inner[2], NX * WORD, NX * NY * WORD);
        slice.offset = (int64_t)(lead * WORD);
        ce_slice_input(t, 0, with_halos(slice));
        ce_spawn(overwriting(away(tm, t)));
    }
}

static void check_two_sweeps(TaskManager *tm, void (*sweep)(TaskManager *, uint32_t *, const uint32_t *)) {
    uint32_t *a = new_matrix_and_model(CELLS), *b = new_words(2 * CELLS);
    sweep_serially(b + CELLS, a + CELLS);
    sweep_serially(a + CELLS, b + CELLS);
    ce_stats mark = ce_get_stats(tm);
    sweep(tm, b, a);
    sweep(tm, a, b);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(a, a + CELLS, CELLS * WORD);
    EXPECT_WORDS_MOVED(tm, &mark, CELLS, 2 * CELLS);
    ce_stats now = ce_get_stats(tm);
    size_t blocks = blocks_along(NX) * blocks_along(NY) * blocks_along(NZ);
    EXPECT(now.uploads - mark.uploads <= 4 * blocks);
    EXPECT_EQUAL(now.dma_gets - mark.dma_gets, has_stores(tm) ? 2 * blocks : 0);
    EXPECT_EQUAL(now.dma_put_bytes - mark.dma_put_bytes, has_stores(tm) ? 2 * CELLS * WORD : 0);
}

TEST(stencil_in_three_dimensions_streams_as_one_launch) {
    check_two_sweeps(tm, sweep_as_one_launch);
}

TEST(stencil_in_three_dimensions_moves_each_byte_once_as_a_task_for_each_box) {
    check_two_sweeps(tm, sweep_by_blocks);
}

/* Of a device's 1 MiB, the first needs pieces, and the tiles of the second need each other's room. */
TEST(tiles_that_overfill_a_device_take_turns) {
    enum { SIDE = 640, PITCH = 3 * SIDE, COUNT = SIDE * PITCH, PART = SIDE / 8 };
    if (skip_without_gpu(tm))
        return;
    uint32_t *a = new_ramp(COUNT, 1, 1), *model = new_ramp(COUNT, 1, 1);
    tm = open_manager((ce_options){.device_mib = 1});
    HTask t = placed(update_task(tm, (Tile){a + 5, SIDE, SIDE, PITCH}, no_tile, no_tile), CE_GPU(0));
    ce_slice_output(t, 0, ce_tiles(PART * WORD, PART, PITCH * WORD));
    ce_iterate(t, SIDE / PART, SIDE / PART, 1);
    for (size_t i = 0; i < 16; i++)
        ce_spawn(update_task(tm, (Tile){a + 5 + i % 8 * PART, PART, SIDE, PITCH}, no_tile, no_tile));
    EXPECT_OK(ce_wait_all(tm));
    for (size_t i = 0; i < SIDE * SIDE; i++)
        model[5 + i / SIDE * PITCH + i % SIDE] *= 27;
    EXPECT_BYTES(a, model, COUNT * WORD);
    EXPECT_OK(ce_close(tm));
}

/* So many entries are gathered into one storage. */
TEST(many_partial_entries_of_one_task_keep_their_places) {
    enum { SIDE = 48, COUNT = SIDE * SIDE, ENTRIES = 40 };
    uint32_t *a = new_matrix_and_model(COUNT), *b = new_ramp(COUNT, 0, 1);
    HTask t = update_task(tm, (Tile){a + 2, 8, 8, SIDE}, (Tile){a + 20, 8, 8, SIDE}, no_tile);
    for (size_t i = 1; i < ENTRIES; i++) {
        ce_set_input(t, i, b, COUNT * WORD);
        ce_slice_input(t, i,
                       (ce_slice){.offset = (int64_t)((30 * SIDE + i) * WORD),
                                  .bytes = 8 * WORD,
                                  .rows = 8,
                                  .pitch = SIDE * WORD});
    }
    ce_spawn(t);
    EXPECT_OK(ce_wait_all(tm));
    for (size_t i = 0, at = 0; i < 64; i++, at = i / 8 * SIDE + i % 8)
        a[COUNT + 2 + at] = 3 * a[COUNT + 2 + at] + a[20 + at] + b[30 * SIDE + 1 + at];
    EXPECT_BYTES(a, a + COUNT, COUNT * WORD);
}
