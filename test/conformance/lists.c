/* Input and output lists, and parameters. */
#include "support.h"

#include <string.h>

CE_EXTERN_TASK(weigh_inputs);
CE_EXTERN_TASK(measure_lists);
CE_EXTERN_TASK(echo_params);
CE_EXTERN_TASK(echo_real_params);
CE_EXTERN_TASK(do_nothing);

/* Entries are declared last first, since any order is allowed. Each output has a parameter. */
static void check_long_lists(TaskManager *tm, uint32_t inputs, uint32_t outputs) {
    enum { LENGTH = 65 };
    uint32_t **out = test_memory(outputs * sizeof *out);
    uint32_t first = 0, step = 0;
    HTask t = ce_create_task(tm, CE_TASK(weigh_inputs));
    for (uint32_t i = inputs; i-- > 0;) {
        ce_set_input(t, i, new_ramp(LENGTH, i, 1), LENGTH * WORD);
        first += (i + 1) * i;
        step += i + 1;
    }
    for (uint32_t j = outputs; j-- > 0;) {
        out[j] = new_words(LENGTH);
        ce_set_output(t, j, out[j], LENGTH * WORD);
        ce_set_param(t, j, 1000 + j);
    }
    EXPECT_OK(ce_iterate(t, LENGTH, 1, 1));
    EXPECT_OK(ce_wait(t));
    for (uint32_t j = 0; j < outputs; j++)
        EXPECT_RAMP(out[j], LENGTH, first + 1000 + j, step);
}

TEST(thirteen_buffers_and_five_scalars) {
    check_long_lists(tm, 8, 5);
}

TEST(three_hundred_buffers) {
    check_long_lists(tm, 200, 100);
}

TEST(task_with_no_buffers_runs) {
    EXPECT_OK(ce_wait(spawned(ce_create_task(tm, CE_TASK(do_nothing)))));
}

TEST(body_reads_counts_and_sizes_of_odd_and_empty_entries) {
    const int64_t expected[] = {3, 2, 7, 0, 1, 7 * sizeof(int64_t), 0};
    int64_t report[COUNT_OF(expected)] = {0};
    char bytes[16] = "";
    HTask t = task_writing(tm, CE_TASK(measure_lists), report, sizeof report);
    ce_set_input(t, 0, bytes + 1, 7);
    ce_set_input(t, 1, NULL, 0);
    ce_set_input(t, 2, bytes + 3, 1);
    ce_set_output(t, 1, bytes + 2, 0);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_BYTES(report, expected, sizeof report);
}

TEST(all_buffers_may_be_empty) {
    uint32_t word = 5;
    EXPECT_OK(ce_spawn(copy_task(tm, NULL, NULL, 0)));
    EXPECT_OK(ce_spawn(add_task(tm, &word, 0, 1)));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(word, 5);
}

TEST(setting_an_entry_again_replaces_it) {
    uint32_t first = 0, second = 0;
    HTask t = fill_task(tm, &first, 1, 7);
    ce_set_output(t, 0, &second, WORD);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_EQUAL(first, 0);
    EXPECT_EQUAL(second, 7);
}

TEST(list_data_replaces_a_list_with_a_copy) {
    uint32_t *unused = new_words(WORDS), *out = new_words(WORDS);
    ListElement input = {.addr = new_ramp(WORDS, 1, 1), .size = WORDS * WORD, .slice = ce_elements(WORD)};
    ListElement output = {.addr = out, .size = WORDS * WORD, .slice = ce_elements(WORD), .overwrite = true};
    HTask t = affine_task(tm, unused, unused, WORDS, 3, 0);
    ce_set_output(t, 1, out, WORD); /* would overlap the new output 0 if it stayed */
    EXPECT_OK(ce_set_inputs(t, &(ListData){1, &input}));
    EXPECT_OK(ce_set_outputs(t, &(ListData){1, &output}));
    memset(&input, 0, sizeof input);
    memset(&output, 0, sizeof output);
    EXPECT_OK(ce_iterate(t, WORDS, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_RAMP(out, WORDS, 3, 3);
    EXPECT_RAMP(unused, WORDS, 0, 0);
}

TEST(empty_list_data_clears_a_list) {
    uint32_t word = 0;
    HTask t = fill_task(tm, &word, 1, 7);
    ce_set_input(t, 4, &word, WORD); /* would leave a gap if it stayed */
    EXPECT_OK(ce_set_inputs(t, &(ListData){0, NULL}));
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_EQUAL(word, 7);
}

enum { PARAMS = 40 };

/* Sets the parameters that are not zero, and expects to read them all. */
static void check_params(TaskManager *tm, const int64_t params[PARAMS]) {
    int64_t seen[PARAMS];
    memset(seen, 0xff, sizeof seen);
    HTask t = task_writing(tm, CE_TASK(echo_params), seen, sizeof seen);
    for (size_t i = 0; i < PARAMS; i++)
        if (params[i] != 0)
            ce_set_param(t, i, params[i]);
    EXPECT_OK(ce_iterate(t, PARAMS, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_BYTES(seen, params, sizeof seen);
}

TEST(integer_params_carry_64_bits) {
    check_params(tm,
                 (const int64_t[PARAMS]){INT64_MIN, INT64_MAX, -1, 0x0123456789abcdef, 1, [PARAMS - 1] = -9});
}

/* The first task leaves values in the pooled slot that the others are likely to reuse. */
TEST(unset_params_read_as_zero) {
    check_params(tm, (const int64_t[PARAMS]){1, 2, 3, 4, 5, 6, 7, 8, [PARAMS - 1] = 9});
    check_params(tm, (const int64_t[PARAMS]){[6] = 1});
    check_params(tm, (const int64_t[PARAMS]){0});
}

TEST(either_getter_reads_either_floating_point_param) {
    const double expected[] = {0.1F, 0.1, -3e38F, 1e-30, 0};
    float floats[COUNT_OF(expected)] = {0};
    double doubles[COUNT_OF(expected)] = {0};
    HTask t = task_writing(tm, CE_TASK(echo_real_params), floats, sizeof floats);
    ce_set_output(t, 1, doubles, sizeof doubles);
    ce_set_param_float(t, 0, 0.1F);
    ce_set_param_double(t, 1, 0.1);
    ce_set_param(t, 2, 77); /* replaced below: the kinds share one numbering */
    ce_set_param_float(t, 2, -3e38F);
    ce_set_param_double(t, 3, 1e-30);
    EXPECT_OK(ce_iterate(t, COUNT_OF(expected), 1, 1));
    EXPECT_OK(ce_wait(t));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        EXPECT_NEAR(floats[i], (float)expected[i], 0);
        EXPECT_NEAR(doubles[i], expected[i], 0);
    }
}
