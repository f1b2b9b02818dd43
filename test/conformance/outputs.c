/* What outputs hold afterwards: kept bytes, in-place entries and flip. */
#include "support.h"

CE_EXTERN_TASK(affine_at_x);
CE_EXTERN_TASK(double_through_alias);

TEST(output_keeps_the_bytes_that_the_task_leaves) {
    uint32_t *out = new_ramp(WORDS, 500, 1);
    HTask t = affine_task_of(tm, CE_TASK(affine_at_x), new_words(WORDS), out, WORDS, 0, 7);
    EXPECT_OK(ce_iterate(t, 65, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_RAMP(out, 65, 7, 0);
    EXPECT_RAMP(out + 65, WORDS - 65, 565, 1);
}

/* The host changes the neighbours while the task is pending, so a copy back of too much would show. */
TEST(nothing_outside_an_output_is_written) {
    uint32_t *words = new_words(9);
    HTask t = fill_task(tm, words + 3, 3, 7);
    ce_overwrite(t, 0);
    ce_spawn(t);
    write_ramp(words, 3, 1, 0);
    write_ramp(words + 6, 3, 2, 0);
    EXPECT_OK(ce_wait(t));
    EXPECT_RAMP(words, 3, 1, 0);
    EXPECT_RAMP(words + 3, 3, 7, 0);
    EXPECT_RAMP(words + 6, 3, 2, 0);
}

TEST(input_in_read_only_memory_is_never_written) {
    static const uint32_t table[] = {1, 2, 3, 4};
    uint32_t out[COUNT_OF(table)] = {0};
    EXPECT_OK(ce_wait(spawned(copy_task(tm, table, out, COUNT_OF(table)))));
    EXPECT_RAMP(out, COUNT_OF(table), 1, 1);
}

static HTask doubling_task(TaskManager *tm, const uint32_t *in, uint32_t *out) {
    return affine_task_of(tm, CE_TASK(double_through_alias), in, out, WORDS, 0, 0);
}

static HTask flipped(HTask t) {
    EXPECT_OK(ce_flip(t));
    return t;
}

static void iterate_in_slices(HTask t) {
    enum { SLICE_WORDS = 64 };
    ce_slice_input(t, 0, ce_elements(SLICE_WORDS * WORD));
    ce_slice_output(t, 0, ce_elements(SLICE_WORDS * WORD));
    EXPECT_OK(ce_iterate(t, (WORDS + SLICE_WORDS - 1) / SLICE_WORDS, 1, 1));
}

TEST(in_place_entries_are_one_pointer) {
    uint32_t *words = new_ramp(WORDS, 0, 1);
    ce_spawn(doubling_task(tm, words, words));
    iterate_in_slices(doubling_task(tm, words, words));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(words, WORDS, 6, 4);
}

TEST(flip_at_one_address_changes_it_in_place) {
    uint32_t *words = new_ramp(WORDS, 0, 1);
    EXPECT_OK(ce_wait(spawned(flipped(doubling_task(tm, words, words)))));
    EXPECT_RAMP(words, WORDS, 2, 2);
}

TEST(flip_leaves_an_input_at_another_address_as_it_was) {
    uint32_t *in = new_ramp(WORDS, 0, 1), *out = new_words(WORDS), *later_copy = new_words(WORDS);
    ce_spawn(add_task(tm, in, WORDS, 10));
    ce_spawn(flipped(doubling_task(tm, in, out)));
    ce_spawn(copy_task(tm, in, later_copy, WORDS));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(out, WORDS, 22, 2);
    EXPECT_RAMP(in, WORDS, 10, 1);
    EXPECT_RAMP(later_copy, WORDS, 10, 1);
}

TEST(flip_works_on_slices) {
    uint32_t *in = new_ramp(WORDS, 0, 1), *out = new_words(WORDS);
    iterate_in_slices(flipped(doubling_task(tm, in, out)));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(out, WORDS, 2, 2);
    EXPECT_RAMP(in, WORDS, 0, 1);
}

TEST(flip_pairs_every_entry_that_both_lists_have) {
    uint32_t *first = new_words(WORDS), second = 0, unpaired = 5;
    const uint32_t seven = 7;
    HTask t = doubling_task(tm, new_ramp(WORDS, 0, 1), first);
    ce_set_input(t, 1, &seven, WORD);
    ce_set_output(t, 1, &second, WORD);
    ce_set_output(t, 2, &unpaired, WORD);
    EXPECT_OK(ce_wait(spawned(flipped(t))));
    EXPECT_RAMP(first, WORDS, 2, 2);
    EXPECT_EQUAL(second, 16);
    EXPECT_EQUAL(unpaired, 5);
}
