/* Mistakes in describing a task. Each is refused with its cause, and none runs the body. */
#include "support.h"

static HTask any_task(TaskManager *tm) {
    return fill_task(tm, new_words(WORDS), WORDS, 1);
}

static HTask with_output_slice(HTask t, ce_slice slice) {
    ce_slice_output(t, 0, slice);
    return t;
}

TEST(refused_task_counts_as_failed) {
    uint32_t word = 0, copy = 7;
    atomic_int runs = 0;
    HTask t = fill_task(tm, &word, 1, 1);
    ce_spawn(after(counting_task(tm, &runs), t));
    ce_set_input(t, 1, new_words(1), WORD);
    EXPECT_ERROR(ce_spawn(t), CE_ERR_USAGE, "fill", "gap");
    HTask dependant = spawned(copy_task(tm, &word, &copy, 1));
    EXPECT_ERROR(ce_wait(dependant), CE_ERR_USAGE, "fill", "gap");
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(word, 0);
    EXPECT_EQUAL(copy, 7);
    EXPECT_EQUAL(runs, 0);
}

TEST(spawn_returns_the_first_mistake_of_a_setter) {
    HTask t = any_task(tm);
    EXPECT_ERROR(ce_set_input(t, 0, NULL, WORD), CE_ERR_USAGE, "fill", "null");
    EXPECT_ERROR(ce_slice_output(t, 3, ce_elements(WORD)), CE_ERR_USAGE, "fill", NULL);
    EXPECT_REFUSED(tm, ce_spawn(t), "fill", "null");
}

TEST(task_without_a_definition_is_refused) {
    HTask t = ce_create_task(tm, NULL);
    ce_set_param(t, 0, 1);
    EXPECT_REFUSED(tm, ce_spawn(t), NULL, "definition");
}

TEST(zeroed_handle_is_refused) {
    HTask none = {0};
    EXPECT_ERROR(ce_set_param(none, 0, 1), CE_ERR_USAGE, NULL, NULL);
    EXPECT_ERROR(ce_spawn(none), CE_ERR_USAGE, NULL, NULL);
    EXPECT_ERROR(ce_wait(none), CE_ERR_USAGE, NULL, NULL);
}

TEST(spawned_task_can_be_neither_changed_nor_spawned_again) {
    uint32_t word = 0, other = 0;
    HTask gate = any_task(tm), t = spawned(after(add_task(tm, &word, 1, 1), gate));
    EXPECT_ERROR(ce_spawn(t), CE_ERR_USAGE, "affine", "spawned");
    EXPECT_ERROR(ce_iterate(t, 2, 1, 1), CE_ERR_USAGE, "affine", "spawned");
    EXPECT_ERROR(ce_set_param(t, 1, 99), CE_ERR_USAGE, "affine", "spawned");
    EXPECT_ERROR(ce_set_output(t, 0, &other, WORD), CE_ERR_USAGE, "affine", "spawned");
    EXPECT_ERROR(ce_set_cpu(t, CE_PPE), CE_ERR_USAGE, "affine", "spawned");
    EXPECT_ERROR(ce_wait_for(t, gate), CE_ERR_USAGE, "affine", "spawned");
    ce_spawn(gate);
    EXPECT_OK(ce_wait(t));
    EXPECT_EQUAL(word, 1);
    EXPECT_EQUAL(other, 0);
}

TEST(gap_in_the_outputs_is_refused) {
    HTask t = any_task(tm);
    ce_set_output(t, 2, new_words(1), WORD);
    EXPECT_REFUSED(tm, ce_spawn(t), "fill", "gap");
}

TEST(range_that_wraps_around_is_refused) {
    EXPECT_REFUSED(tm, ce_spawn(task_writing(tm, CE_TASK(fill), new_words(1), SIZE_MAX)), "fill", "wrap");
}

TEST(list_data_is_checked_like_single_entries) {
    HTask t = any_task(tm);
    ce_set_inputs(t, &(ListData){1, &(ListElement){.addr = NULL, .size = WORD}});
    EXPECT_REFUSED(tm, ce_spawn(t), "fill", "null");
    t = any_task(tm);
    ce_set_inputs(t, &(ListData){1, NULL});
    EXPECT_REFUSED(tm, ce_spawn(t), "fill", "null");
}

TEST(absurd_entry_and_param_numbers_are_refused) {
    HTask entry = any_task(tm), param = any_task(tm);
    EXPECT(ce_set_input(entry, SIZE_MAX, new_words(1), WORD) != CE_OK);
    EXPECT_REFUSED(tm, ce_spawn(entry), "fill", NULL);
    EXPECT(ce_set_param(param, SIZE_MAX, 1) != CE_OK);
    EXPECT_REFUSED(tm, ce_spawn(param), "fill", NULL);
}

TEST(options_for_an_undeclared_entry_are_refused) {
    HTask slicing = any_task(tm), overwriting = any_task(tm), reducing = any_task(tm);
    ce_slice_input(slicing, 0, ce_elements(WORD));
    ce_overwrite(overwriting, 1);
    ce_reduce(reducing, 1, CE_SUM, CE_INT32);
    EXPECT_REFUSED(tm, ce_spawn(slicing), "fill", "input 0");
    EXPECT_REFUSED(tm, ce_spawn(overwriting), "fill", "output 1");
    EXPECT_REFUSED(tm, ce_spawn(reducing), "fill", "output 1");
}

TEST(output_that_overlaps_another_entry_is_refused) {
    uint32_t *words = new_words(WORDS);
    EXPECT_REFUSED(tm, ce_spawn(copy_task(tm, words, words + 9, 10)), "affine", "overlap");
    HTask twice = fill_task(tm, words, WORDS, 1);
    ce_set_output(twice, 1, words, WORDS * WORD);
    EXPECT_REFUSED(tm, ce_spawn(twice), "fill", "overlap");
    EXPECT_RAMP(words, WORDS, 0, 0);
}

TEST(one_range_with_different_slices_is_not_in_place) {
    const ce_slice inputs[] = {
        {0}, {.offset = WORD, .stride_x = WORD, .bytes = WORD}, ce_with_halo(ce_elements(WORD), WORD, 0)};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        HTask t = with_output_slice(add_task(tm, new_words(WORDS), WORDS, 1), ce_elements(WORD));
        ce_slice_input(t, 0, inputs[i]);
        set_context("case %zu", i);
        EXPECT_REFUSED(tm, ce_iterate(t, 10, 1, 1), "affine", "overlap");
    }
}

TEST(output_slices_that_partly_overlap_are_refused) {
    const ce_slice slices[] = {{.stride_x = 4, .bytes = 8},
                               {.stride_x = 8, .stride_y = 12, .bytes = 8},
                               {.stride_x = 8, .stride_y = 64, .bytes = 8, .rows = 2, .pitch = 64}};
    for (size_t i = 0; i < COUNT_OF(slices); i++) {
        set_context("case %zu", i);
        EXPECT_REFUSED(tm, ce_iterate(with_output_slice(any_task(tm), slices[i]), 4, 2, 1), "fill",
                       "overlap");
    }
}

TEST(slice_that_starts_outside_its_buffer_is_refused) {
    const ce_slice slices[] = {{.offset = WORD, .stride_x = WORD, .bytes = WORD},
                               {.offset = -4, .stride_x = WORD, .bytes = WORD},
                               {.stride_x = -4, .bytes = WORD},
                               {.stride_x = INT64_MAX / 2, .bytes = WORD}};
    for (size_t i = 0; i < COUNT_OF(slices); i++) {
        set_context("case %zu", i);
        EXPECT_REFUSED(tm, ce_iterate(with_output_slice(any_task(tm), slices[i]), WORDS, 1, 1), "fill",
                       "slice");
    }
}

TEST(malformed_output_slices_are_refused) {
    const ce_slice slices[] = {{.bytes = -4},
                               {.stride_x = WORD},
                               {.bytes = WORD, .rows = 2},
                               {.bytes = WORD, .rows = 2, .pitch = -8},
                               {.bytes = WORD, .halo = WORD}};
    for (size_t i = 0; i < COUNT_OF(slices); i++) {
        set_context("case %zu", i);
        EXPECT_REFUSED(tm, ce_spawn(with_output_slice(any_task(tm), slices[i])), "fill", "slice");
    }
}

TEST(flip_of_unequal_sizes_or_slices_is_refused) {
    HTask shorter = any_task(tm);
    ce_set_input(shorter, 0, new_words(1), WORD);
    ce_flip(shorter);
    EXPECT_REFUSED(tm, ce_spawn(shorter), "fill", "flip");
    HTask sliced = with_output_slice(copy_task(tm, new_words(2), new_words(2), 2), ce_elements(WORD));
    ce_flip(sliced);
    EXPECT_REFUSED(tm, ce_iterate(sliced, 2, 1, 1), "affine", "flip");
}

TEST(malformed_reductions_are_refused) {
    HTask ragged = fill_task(tm, new_words(3), 3, 1), no_operation = any_task(tm), no_type = any_task(tm);
    ce_reduce(ragged, 0, CE_SUM, CE_DOUBLE);
    ce_reduce(no_operation, 0, (ce_reduction)99, CE_INT32);
    ce_reduce(no_type, 0, CE_SUM, (ce_type)99);
    EXPECT_REFUSED(tm, ce_spawn(ragged), "fill", "reduc");
    EXPECT_REFUSED(tm, ce_spawn(no_operation), "fill", "reduc");
    EXPECT_REFUSED(tm, ce_spawn(no_type), "fill", "reduc");
}

TEST(launch_past_a_limit_is_refused) {
    ce_info info = ce_get_info(tm);
    EXPECT_REFUSED(tm, ce_iterate_groups(any_task(tm), 1, 1, 1, info.max_group_items, 2, 1), "fill", "items");
    EXPECT_REFUSED(tm, ce_iterate(any_task(tm), SIZE_MAX / 2, SIZE_MAX / 2, 4), "fill", "ind");
    HTask greedy = any_task(tm);
    ce_set_local(greedy, info.max_local_bytes + 1);
    EXPECT_REFUSED(tm, ce_spawn(greedy), "fill", "local");
}

TEST(value_that_is_no_place_is_refused) {
    EXPECT_REFUSED(tm, ce_spawn(placed(any_task(tm), CE_SPE(-1))), "fill", "place");
}
