/* Each form of vector loop gives what the plain loop would. A row is long enough for several strips. */
#include "support.h"

CE_EXTERN_TASK(add_byte);
CE_EXTERN_TASK(apply_pair);
CE_EXTERN_TASK(multiply_add);
CE_EXTERN_TASK(square_widely);

enum { ROW = 1237, ROWS = 3, COUNT = ROW * ROWS };

static void set_each_input(HTask t, size_t i, const void *first, size_t bytes) {
    ce_set_input(t, i, first, COUNT * bytes);
    ce_slice_input(t, i, slice_per_index(bytes, ROW, ROWS));
}

static HTask task_writing_each(TaskManager *tm, const ce_definition *definition, void *first, size_t bytes) {
    HTask t = task_writing(tm, definition, first, COUNT * bytes);
    ce_slice_output(t, 0, slice_per_index(bytes, ROW, ROWS));
    return t;
}

static void run(HTask t) {
    EXPECT_OK(ce_iterate(t, ROW, ROWS, 1));
    EXPECT_OK(ce_wait(t));
}

/* Input i is a scalar if that bit is set. */
static HTask multiply_add_task(TaskManager *tm, uint32_t *const in[3], unsigned scalars, uint32_t *out) {
    HTask t = task_writing_each(tm, CE_TASK(multiply_add), out, WORD);
    for (size_t i = 0; i < 3; i++) {
        if (scalars >> i & 1)
            ce_set_input(t, i, in[i], WORD);
        else
            set_each_input(t, i, in[i], WORD);
    }
    return t;
}

TEST(scalar_inputs_may_stand_anywhere_among_sliced_ones) {
    uint32_t *const in[] = {new_ramp(COUNT, 3, 1), new_ramp(COUNT, 5, 2), new_ramp(COUNT, 7, 11)};
    uint32_t *out = new_words(COUNT + 1), *expected = new_words(COUNT + 1);
    for (unsigned scalars = 0; scalars < 8; scalars++) {
        for (size_t i = 0; i < COUNT; i++)
            expected[i] =
                in[0][scalars & 1 ? 0 : i] * in[1][scalars & 2 ? 0 : i] + in[2][scalars & 4 ? 0 : i];
        set_context("scalars %u", scalars);
        run(multiply_add_task(tm, in, scalars, out));
        EXPECT_BYTES(out, expected, (COUNT + 1) * WORD);
    }
}

TEST(failure_in_a_later_strip_names_its_index) {
    uint32_t *const in[] = {new_ramp(COUNT, 0, 1), new_ramp(1, 2, 0), new_ramp(COUNT, 0, 0)};
    HTask t = multiply_add_task(tm, in, 2, new_words(COUNT));
    ce_set_param(t, 0, INT64_C(2) * (ROW + 1000));
    ce_iterate(t, ROW, ROWS, 1);
    EXPECT_ERROR(ce_wait(t), CE_ERR_TASK, "multiply_add", "(1000, 1, 0)");
}

TEST(scalar_input_may_be_wider_than_an_element) {
    uint32_t *out = new_words(COUNT);
    HTask t = task_writing_each(tm, CE_TASK(apply_pair), out, WORD);
    set_each_input(t, 0, new_ramp(COUNT, 0, 1), WORD);
    ce_set_input(t, 1, new_ramp(2, 3, 6), 2 * WORD);
    run(t);
    EXPECT_RAMP(out, COUNT, 9, 3);
}

TEST(bytes_beside_a_scalar_byte) {
    uint8_t *in = test_memory(COUNT), *out = test_memory(COUNT), *expected = test_memory(COUNT), term = 77;
    for (size_t i = 0; i < COUNT; i++) {
        in[i] = (uint8_t)(i % 251);
        expected[i] = (uint8_t)(in[i] + term);
    }
    HTask t = task_writing_each(tm, CE_TASK(add_byte), out, 1);
    set_each_input(t, 0, in, 1);
    ce_set_input(t, 1, &term, 1);
    run(t);
    EXPECT_BYTES(out, expected, COUNT);
}

TEST(wider_outputs_beside_a_sum) {
    const uint32_t *in = new_ramp(COUNT, 100000, 7);
    uint64_t *squares = test_memory(COUNT * sizeof *squares),
             *expected = test_memory(COUNT * sizeof *squares);
    uint64_t sum = 5, expected_sum = 5;
    for (size_t i = 0; i < COUNT; i++)
        expected_sum += expected[i] = (uint64_t)in[i] * in[i];
    HTask t = task_writing_each(tm, CE_TASK(square_widely), squares, sizeof *squares);
    set_each_input(t, 0, in, WORD);
    ce_set_output(t, 1, &sum, sizeof sum);
    ce_reduce(t, 1, CE_SUM, CE_UINT64);
    run(t);
    EXPECT_BYTES(squares, expected, COUNT * sizeof *squares);
    EXPECT_EQUAL(sum, expected_sum);
}
