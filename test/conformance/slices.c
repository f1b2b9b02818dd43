/* Slices: which part of a buffer each index gets. */
#include "support.h"

CE_EXTERN_TASK(affine_element);
CE_EXTERN_TASK(copy_column);
CE_EXTERN_TASK(weigh_inputs);

static HTask sliced(HTask t, ce_slice input, ce_slice output) {
    EXPECT_OK(ce_slice_input(t, 0, input));
    EXPECT_OK(ce_slice_output(t, 0, output));
    return t;
}

static void run(HTask t, size_t nx, size_t ny, size_t nz) {
    EXPECT_OK(ce_iterate(t, nx, ny, nz));
    EXPECT_OK(ce_wait(t));
}

/* One word at `offset`, with strides, all counted in words. */
static ce_slice word_slice(int64_t offset, int64_t stride_x, int64_t stride_y, int64_t stride_z) {
    const int64_t word = WORD;
    return (ce_slice){.offset = offset * word,
                      .stride_x = stride_x * word,
                      .stride_y = stride_y * word,
                      .stride_z = stride_z * word,
                      .bytes = word};
}

static HTask word_copy_task(TaskManager *tm, const uint32_t *in, uint32_t *out, size_t count) {
    return affine_task_of(tm, CE_TASK(affine_element), in, out, count, 1, 0);
}

/* The slices must cover the buffer. Adding in place shows a word that two indices got, or none. */
static void check_cover(TaskManager *tm, size_t count, ce_slice slice, size_t nx, size_t ny) {
    uint32_t *words = new_ramp(count + 1, 0, 1), *copy = new_words(count + 1);
    run(sliced(add_task(tm, words, count, 5), slice, slice), nx, ny, 1);
    HTask overwriting = sliced(copy_task(tm, words, copy, count), slice, slice);
    ce_overwrite(overwriting, 0);
    run(overwriting, nx, ny, 1);
    EXPECT_RAMP(copy, count, 5, 1);
    EXPECT_EQUAL(words[count], count);
    EXPECT_EQUAL(copy[count], 0);
}

TEST(element_slices_of_several_sizes_with_a_short_last_one) {
    const size_t lengths[] = {1, 2, 3, 64, 1001, 4000};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        set_context("%zu words a slice", lengths[i]);
        check_cover(tm, 1001, ce_elements(lengths[i] * WORD), (1001 + lengths[i] - 1) / lengths[i], 1);
    }
}

TEST(row_slices_with_a_short_last_one) {
    check_cover(tm, 37 * 11 + 5, ce_rows(37 * WORD), 1, 12);
}

TEST(tile_slices_with_short_ones_at_the_right_and_the_bottom) {
    check_cover(tm, 32 * 16, ce_tiles(8 * WORD, 4, 32 * WORD), 4, 4);
    check_cover(tm, 37 * 21, ce_tiles(8 * WORD, 4, 37 * WORD), 5, 6);
}

TEST(indices_of_one_row_share_its_slice) {
    enum { WIDTH = 100, HEIGHT = WORDS / WIDTH };
    uint32_t *out = new_words(WORDS);
    HTask t = affine_task_of(tm, CE_TASK(copy_column), new_ramp(WORDS, 1, 1), out, WORDS, 0, 0);
    run(sliced(t, ce_rows(WIDTH * WORD), ce_rows(WIDTH * WORD)), WIDTH, HEIGHT, 1);
    EXPECT_RAMP(out, WORDS, 1, 1);
}

static void check_gaps(TaskManager *tm, bool overwrite) {
    enum { TRIPLES = 300, COUNT = 3 * TRIPLES };
    uint32_t *out = new_ramp(COUNT, 9000, 1), *expected = new_ramp(COUNT, 9000, 1);
    HTask t = word_copy_task(tm, new_ramp(COUNT, 0, 1), out, COUNT);
    if (overwrite)
        ce_overwrite(t, 0);
    run(sliced(t, ce_elements(WORD), word_slice(1, 3, 0, 0)), TRIPLES, 1, 1);
    for (uint32_t i = 0; i < TRIPLES; i++)
        expected[3 * i + 1] = i;
    EXPECT_BYTES(out, expected, COUNT * WORD);
}

TEST(gaps_between_slices_keep_their_bytes) {
    check_gaps(tm, false);
}

TEST(gaps_keep_their_bytes_when_slices_are_overwritten) {
    check_gaps(tm, true);
}

TEST(overwritten_slices_may_stop_before_the_end_of_the_buffer) {
    uint32_t *out = new_ramp(WORDS, 7, 0);
    HTask t = word_copy_task(tm, new_ramp(WORDS, 0, 1), out, WORDS);
    ce_overwrite(t, 0);
    run(sliced(t, ce_elements(WORD), ce_elements(WORD)), 65, 1, 1);
    EXPECT_RAMP(out, 65, 0, 1);
    EXPECT_RAMP(out + 65, WORDS - 65, 7, 0);
}

TEST(negative_strides_reverse_a_buffer) {
    const ce_slice forwards = ce_elements(WORD), backwards = word_slice(WORDS - 1, -1, 0, 0);
    uint32_t *reversed = new_words(WORDS), *restored = new_words(WORDS);
    run(sliced(word_copy_task(tm, new_ramp(WORDS, 0, 1), reversed, WORDS), backwards, forwards), WORDS, 1, 1);
    run(sliced(word_copy_task(tm, reversed, restored, WORDS), forwards, backwards), WORDS, 1, 1);
    EXPECT_RAMP(reversed, WORDS, WORDS - 1, UINT32_MAX);
    EXPECT_RAMP(restored, WORDS, 0, 1);
}

TEST(strides_on_three_axes_transpose_a_block) {
    enum { NX = 5, NY = 3, NZ = 7, COUNT = NX * NY * NZ };
    uint32_t *out = new_words(COUNT);
    HTask t = word_copy_task(tm, new_ramp(COUNT, 0, 1), out, COUNT);
    run(sliced(t, word_slice(0, 1, NX, NX * NY), word_slice(0, NY * NZ, NZ, 1)), NX, NY, NZ);
    for (uint32_t x = 0; x < NX; x++)
        for (uint32_t y = 0; y < NY; y++)
            EXPECT_RAMP(out + (x * NY + y) * NZ, NZ, x + y * NX, NX * NY);
}

TEST(unsliced_entry_is_whole_beside_a_sliced_one) {
    uint32_t *out = new_words(WORDS);
    HTask t = word_copy_task(tm, new_ramp(WORDS, 8, 1), out, WORDS);
    ce_slice_output(t, 0, ce_elements(WORD));
    run(t, WORDS, 1, 1);
    EXPECT_RAMP(out, WORDS, 8, 0);
}

TEST(interleaved_slices_of_one_buffer_do_not_overlap) {
    uint32_t *words = new_ramp(WORDS, 0, 1), *expected = new_words(WORDS);
    HTask t = word_copy_task(tm, words, words, WORDS);
    run(sliced(t, word_slice(0, 2, 0, 0), word_slice(1, 2, 0, 0)), WORDS / 2, 1, 1);
    for (uint32_t i = 0; i < WORDS; i++)
        expected[i] = i - i % 2;
    EXPECT_BYTES(words, expected, WORDS * WORD);
}

TEST(two_outputs_may_interleave_in_one_buffer) {
    uint32_t *words = new_words(WORDS);
    HTask t = ce_create_task(tm, CE_TASK(weigh_inputs));
    for (int i = 0; i < 2; i++) {
        ce_set_output(t, (size_t)i, words, WORDS * WORD);
        ce_slice_output(t, (size_t)i, word_slice(i, 0, 2, 0));
        ce_set_param(t, (size_t)i, i + 1);
    }
    run(t, 1, WORDS / 2, 1);
    for (size_t i = 0; i < WORDS; i += 2)
        EXPECT_RAMP(words + i, 2, 1, 1);
}

TEST(slices_may_read_one_half_of_a_buffer_and_write_the_other) {
    uint32_t *words = new_ramp(WORDS, 0, 1);
    HTask t = word_copy_task(tm, words, words, WORDS);
    run(sliced(t, ce_elements(WORD), word_slice(WORDS / 2, 1, 0, 0)), WORDS / 2, 1, 1);
    EXPECT_RAMP(words, WORDS / 2, 0, 1);
    EXPECT_RAMP(words + WORDS / 2, WORDS / 2, 0, 1);
}
