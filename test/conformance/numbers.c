/* Parameters that are read as another type, and long sums of floats. */
#include "support.h"

#include <math.h>

CE_EXTERN_TASK(read_each_way);
CE_EXTERN_TASK(read_crosswise);
CE_EXTERN_TASK(add_terms);

TEST(parameter_is_converted_to_the_type_that_the_body_reads) {
    int64_t out[2] = {0};
    HTask t = task_writing(tm, CE_TASK(read_crosswise), out, sizeof out);
    ce_set_param(t, 0, -3);
    ce_set_param_float(t, 1, -7.75F);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_EQUAL(out[0], -12);
    EXPECT_EQUAL(out[1], -7);
}

TEST(parameter_has_the_type_of_its_latest_setter) {
    int64_t out[2] = {0};
    HTask t = task_writing(tm, CE_TASK(read_crosswise), out, sizeof out);
    ce_set_param(t, 0, 9);
    ce_set_param_double(t, 0, 0.5);
    ce_set_param_double(t, 1, 0.5);
    ce_set_param(t, 1, INT64_MAX - 1);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_EQUAL(out[0], 2);
    EXPECT_EQUAL(out[1], INT64_MAX - 1);
}

TEST(many_parameters_are_converted_and_saturate) {
    enum { COUNT = 8 };
    const int64_t wanted_integers[COUNT] = {2, 16777217, 0, INT64_MAX, INT64_MIN, 0, -5, 0};
    const float wanted_floats[COUNT] = {2.5F, 16777216, -0.0F, 1e30F, -INFINITY, 0, -5, 0};
    int64_t integers[COUNT] = {0};
    float floats[COUNT] = {0};
    HTask t = task_writing(tm, CE_TASK(read_each_way), integers, sizeof integers);
    ce_set_output(t, 1, floats, sizeof floats);
    ce_set_param_double(t, 0, 2.5);
    ce_set_param(t, 1, 16777217);
    ce_set_param_float(t, 2, -0.0F);
    ce_set_param_float(t, 3, 1e30F);
    ce_set_param_float(t, 4, -INFINITY);
    ce_set_param_float(t, 5, NAN);
    ce_set_param(t, 6, -5);
    ce_iterate(t, COUNT, 1, 1);
    EXPECT_OK(ce_wait(t));
    EXPECT(isnan(floats[5]));
    floats[5] = 0;
    EXPECT_BYTES(integers, wanted_integers, sizeof integers);
    EXPECT_BYTES(floats, wanted_floats, sizeof floats);
}

/* One float that took in every term would be 2% off after a million of these. */
#define TERM 0.1F
enum { TERMS = 1 << 21 };

static HTask summing_task(TaskManager *tm, float *sum) {
    HTask t = task_writing(tm, CE_TASK(add_terms), sum, sizeof *sum);
    ce_reduce(t, 0, CE_SUM, CE_FLOAT);
    ce_set_param_float(t, 0, TERM);
    return t;
}

TEST(float_sum_over_many_indices_keeps_its_precision) {
    float sum = 1000;
    ce_iterate(summing_task(tm, &sum), TERMS / 64, 64, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_NEAR(sum, 1000 + TERMS * (double)TERM, 2e-4);
}

TEST(float_sum_over_long_slices_keeps_its_precision) {
    enum { ROWS = 1024 };
    float sum = 0;
    HTask t = summing_task(tm, &sum);
    ce_set_input(t, 0, new_words(TERMS), TERMS * WORD);
    ce_slice_input(t, 0, ce_elements(TERMS / ROWS * WORD));
    ce_iterate(t, ROWS, 1, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_NEAR(sum, TERMS * (double)TERM, 2e-4);
}
