/* The `cell` machine, and how ordinary tasks stream through its stores. */
#include "../support.h"

#include <string.h>

enum { KIB = 1024 };

static bool skip_off_cell(void) {
    return skip_if(!backend_is("cell"), "needs the cell backend");
}

TEST(cell_has_six_spes_of_256_kib_by_default) {
    if (skip_off_cell())
        return;
    TaskManager *plain = NULL;
    if (!EXPECT_OK(ce_open(&plain, &(ce_options){.backend = "cell"})))
        return;
    EXPECT_EQUAL(ce_get_info(plain).spes, 6);
    EXPECT_EQUAL(ce_get_info(plain).store_bytes, 256 * KIB);
    EXPECT_OK(ce_close(plain));
}

TEST(a_store_size_out_of_range_is_refused) {
    static const int sizes[] = {-1, 15, 65537};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        TaskManager *opened = NULL;
        ce_options options = {.backend = ce_get_info(tm).backend, .store_kib = sizes[i]};
        EXPECT_ERROR(ce_open(&opened, &options), CE_ERR_USAGE, NULL, NULL);
        EXPECT_OK(ce_close(opened));
    }
}

TEST(a_task_that_cannot_fit_says_so_and_runs_once_it_is_sliced) {
    if (skip_off_cell())
        return;
    enum { COUNT = 100000 / WORD };
    TaskManager *small = open_manager((ce_options){.store_kib = 64});
    EXPECT_EQUAL(ce_get_info(small).store_bytes, 64 * KIB);
    uint32_t *out = new_words(COUNT);
    ce_spawn(fill_task(small, out, COUNT, 7));
    EXPECT_ERROR(ce_wait_all(small), CE_ERR_MEMORY, "'fill'", "slice");
    EXPECT_CONTAINS(ce_error(small), "needs 100");
    EXPECT_CONTAINS(ce_error(small), "and 65");

    HTask t = fill_task(small, out, COUNT, 7);
    ce_slice_output(t, 0, ce_elements(1000));
    EXPECT_OK(ce_iterate(t, 100, 1, 1));
    EXPECT_OK(ce_close(small));
    EXPECT_RAMP(out, COUNT, 7, 0);
}

static int invert_bytes(SchedTask *s, void *rbuf, void *wbuf) {
    const uint8_t *in = ce_get_input(s, rbuf, 0);
    uint8_t *out = ce_get_output(s, wbuf, 0);
    ce_shape from = ce_get_input_shape(s, 0), to = ce_get_output_shape(s, 0);
    for (int64_t row = 0; row < to.rows; row++)
        for (int64_t i = 0; i < to.bytes; i++)
            out[row * to.pitch + i] = (uint8_t)~in[row * from.pitch + i];
    return 0;
}
CE_DEFINE_CPU_TASK(invert_bytes);

typedef struct Stream {
    size_t bytes, in_skew, out_skew; /* the skews are from 16-aligned addresses */
    ce_slice slice;
    size_t nx, ny;
} Stream;

/* Returns the DMA that the stream took. The bytes around the output must stay zero. */
static ce_stats check_stream(TaskManager *tm, Stream stream) {
    enum { MARGIN = 32 };
    size_t padded = stream.bytes + 2 * MARGIN, start = 16 + stream.out_skew;
    uint8_t *in = (uint8_t *)test_memory(padded) + stream.in_skew;
    uint8_t *out = test_memory(padded), *expected = test_memory(padded);
    for (size_t i = 0; i < stream.bytes; i++) {
        in[i] = (uint8_t)(i % 251);
        expected[start + i] = (uint8_t)~in[i];
    }
    ce_stats before = ce_get_stats(tm);
    HTask t = task_writing(tm, CE_TASK(invert_bytes), out + start, stream.bytes);
    ce_set_input(t, 0, in, stream.bytes);
    ce_slice_input(t, 0, stream.slice);
    ce_slice_output(t, 0, stream.slice);
    ce_overwrite(t, 0);
    EXPECT_OK(ce_iterate(t, stream.nx, stream.ny, 1));
    EXPECT_OK(ce_wait_all(tm));
    if (memcmp(out, expected, padded) != 0)
        EXPECT_BYTES(out, expected, padded);
    ce_stats now = ce_get_stats(tm);
    return (ce_stats){.dma_gets = now.dma_gets - before.dma_gets,
                      .dma_get_bytes = now.dma_get_bytes - before.dma_get_bytes,
                      .dma_puts = now.dma_puts - before.dma_puts,
                      .dma_put_bytes = now.dma_put_bytes - before.dma_put_bytes};
}

static Stream runs(size_t bytes, size_t run, size_t in_skew, size_t out_skew) {
    return (Stream){bytes, in_skew, out_skew, ce_elements(run), (bytes + run - 1) / run, 1};
}

/* The longest run leaves room for one strip only. */
static void check_odd_streams(ce_options options) {
    static const size_t lengths[] = {1, 7, 16, 1001, 16385, 30001};
    TaskManager *tm = open_manager(options);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        set_context("runs of %zu", lengths[i]);
        ce_stats dma = check_stream(tm, runs(150001, lengths[i], 3 * i % 16, (5 * i + 1) % 16));
        EXPECT(dma.dma_get_bytes >= 150001);
        EXPECT_EQUAL(dma.dma_put_bytes, 150001);
    }
    EXPECT_OK(ce_close(tm));
}

TEST(slices_of_any_size_and_address_stream_through_a_small_store) {
    if (skip_off_cell())
        return;
    check_odd_streams((ce_options){.store_kib = 64});
    check_odd_streams((ce_options){.store_kib = 64, .unchecked = true});
}

TEST(a_short_entry_moves_exactly_at_every_address) {
    if (skip_off_cell())
        return;
    for (size_t skew = 0; skew < 16; skew++)
        for (size_t bytes = 1; bytes < 50; bytes += 3) {
            set_context("%zu bytes at %zu", bytes, skew);
            check_stream(tm, runs(bytes, bytes, 15 - skew, skew));
        }
}

TEST(tiles_move_as_lists) {
    if (skip_off_cell())
        return;
    enum { SIDE = 1024, TILE = 128, TILES = SIDE / TILE };
    ce_stats dma = check_stream(tm, (Stream){SIDE * SIDE, 0, 0, ce_tiles(TILE, TILE, SIDE), TILES, TILES});
    EXPECT_EQUAL(dma.dma_get_bytes, SIDE * SIDE);
    EXPECT_EQUAL(dma.dma_put_bytes, SIDE * SIDE);
    EXPECT(dma.dma_gets > 0 && dma.dma_gets <= TILES * TILES);
    EXPECT(dma.dma_puts > 0 && dma.dma_puts <= TILES * TILES);
}

TEST(tiles_stream_with_an_odd_pitch_and_more_rows_than_a_list_holds) {
    if (skip_off_cell())
        return;
    check_stream(tm, (Stream){1003 * 401, 5, 9, ce_tiles(37, 29, 1003), 28, 14});
    check_stream(tm, (Stream){101 * 2500, 1, 2, ce_tiles(7, 2500, 101), 15, 1});
}
