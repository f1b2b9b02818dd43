/* Tasks that are described in one statement. */
#include "support.h"
#include "tasks/combiners.h"

#include <ceria/spawn.h>

CE_EXTERN_TASK(affine_element);
CE_EXTERN_TASK(argmax);
CE_EXTERN_TASK(do_nothing);
CE_EXTERN_TASK(echo_params);
CE_EXTERN_TASK(measure_lists);
CE_EXTERN_COMBINER(better);

TEST(arguments_are_numbered_by_kind_and_sized_by_type) {
    const int64_t expected[] = {3, 2, 6, 0, 8, 7 * sizeof(int64_t), 3};
    int64_t report[COUNT_OF(expected)] = {0};
    const int16_t shorts[3] = {0};
    const double real = 0, *none = NULL;
    char bytes[3] = "";
    EXPECT_OK(ce_wait(CE_SPAWN(tm, measure_lists, CE_IN(shorts, 3), CE_OUT(report, COUNT_OF(report)),
                               CE_PARAM(1), CE_IN(none, 0), CE_OUT(bytes, 3), CE_IN(&real, 1))));
    EXPECT_BYTES(report, expected, sizeof report);
}

TEST(each_index_gets_its_element_and_arguments_may_be_reused) {
    uint32_t *in = new_ramp(WORDS, 0, 1), *out = new_words(WORDS);
    ce_argument target = ce_each(CE_OUT(out, WORDS));
    CE_ITERATE(tm, affine_element, WORDS, ce_each(CE_IN(in, WORDS)), ce_overwritten(target), CE_PARAM(3),
               CE_PARAM(4));
    HTask t = CE_DESCRIBE(tm, affine_element, ce_each(CE_IN(out, WORDS)), target, CE_PARAM(2));
    ce_set_param(t, 1, 1);
    ce_iterate(t, WORDS, 1, 1);
    EXPECT_OK(ce_wait(t));
    EXPECT_RAMP(out, WORDS, 9, 6);
}

static int halve_param(SchedTask *s, void *rbuf, void *wbuf) {
    *(double *)ce_get_output(s, wbuf, 0) = ce_get_param_double(s, 0) / 2;
    return 0;
}
CE_DEFINE_CPU_TASK(halve_param);

TEST(parameter_keeps_its_value_and_is_evaluated_once) {
    int64_t integers[2] = {0}, next = INT64_MAX - 1;
    double half = 0;
    CE_ITERATE(tm, echo_params, 2, CE_OUT(integers, 2), CE_PARAM(next++), CE_PARAM(-1));
    CE_SPAWN(tm, halve_param, CE_PARAM(0.5F), CE_OUT(&half, 1));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(integers[0], INT64_MAX - 1);
    EXPECT_EQUAL(integers[1], -1);
    EXPECT_EQUAL(next, INT64_MAX);
    EXPECT(half == 0.25);
}

/* Each value is the lesser only in its output's own type. */
static int lower_each_type(SchedTask *s, void *rbuf, void *wbuf) {
    *(int32_t *)ce_get_output(s, wbuf, 0) = -1;
    *(uint32_t *)ce_get_output(s, wbuf, 1) = 1;
    *(int64_t *)ce_get_output(s, wbuf, 2) = -(INT64_C(1) << 40);
    *(uint64_t *)ce_get_output(s, wbuf, 3) = UINT32_MAX;
    *(float *)ce_get_output(s, wbuf, 4) = -2;
    *(double *)ce_get_output(s, wbuf, 5) = -2;
    return 0;
}
CE_DEFINE_CPU_TASK(lower_each_type);

TEST(reduction_takes_its_type_from_the_pointer) {
    int32_t i32 = 1;
    uint32_t u32 = UINT32_MAX - 1;
    int64_t i64 = -1;
    uint64_t u64 = UINT64_C(1) << 63;
    float f32 = -1;
    double f64 = -1;
    EXPECT_OK(
        ce_wait(CE_ITERATE(tm, lower_each_type, WORDS, CE_REDUCE(CE_MIN, &i32, 1), CE_REDUCE(CE_MIN, &u32, 1),
                           CE_REDUCE(CE_MIN, &i64, 1), CE_REDUCE(CE_MIN, &u64, 1), CE_REDUCE(CE_MIN, &f32, 1),
                           CE_REDUCE(CE_MIN, &f64, 1))));
    EXPECT(i32 == -1 && u32 == 1 && i64 == -(INT64_C(1) << 40) && u64 == UINT32_MAX && f32 == -2 &&
           f64 == -2);
}

TEST(tile_counts_its_pitch_in_elements) {
    uint32_t *in = new_ramp(12, 0, 1), out[9] = {0};
    EXPECT_OK(ce_wait(
        CE_SPAWN(tm, affine, ce_tiled(CE_IN(in + 1, 2), 3, 4), ce_tiled(CE_OUT(out, 2), 3, 3), CE_PARAM(1))));
    EXPECT_BYTES(out, ((const uint32_t[]){1, 2, 0, 5, 6, 0, 9, 10, 0}), sizeof out);
}

TEST(output_may_have_a_combiner) {
    const double values[] = {1, 7, 3, 2};
    Best best = {0, -1};
    EXPECT_OK(ce_wait(CE_ITERATE(tm, argmax, 4, ce_each(CE_IN(values, 4)),
                                 ce_combined(CE_OUT(&best, 1), CE_COMBINER(better)))));
    EXPECT(best.value == 7 && best.at == 1);
}

/* The first task waits for the second, which only a mark allows. */
TEST(outputs_that_commute_may_change_places) {
    uint32_t word = 1;
    ce_argument shared = ce_commuting(CE_OUT(&word, 1));
    HTask first = CE_DESCRIBE(tm, fill, shared, CE_PARAM(2)),
          second = CE_DESCRIBE(tm, fill, shared, CE_PARAM(3));
    ce_wait_for(first, second);
    ce_spawn(first);
    ce_spawn(second);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(word, 2);
}

static void expect_fault(TaskManager *tm, ce_argument argument, const char *words) {
    EXPECT_REFUSED(tm, ce_spawn(CE_DESCRIBE(tm, do_nothing, CE_PARAM(0), argument)), "do_nothing", words);
}

TEST(argument_that_makes_no_sense_is_refused_by_its_number) {
    int16_t shorts[2] = {0};
    expect_fault(tm, (ce_argument){0}, "argument 1 was not made by");
    expect_fault(tm, ce_gathered(CE_OUT(shorts, 2)), "argument 1 is gathered");
    expect_fault(tm, ce_overwritten(CE_IN(shorts, 2)), "argument 1 is overwritten");
    expect_fault(tm, ce_commuting(CE_IN(shorts, 2)), "is for outputs");
    expect_fault(tm, ce_tiled(CE_IN(shorts, 1), 2, SIZE_MAX / 2 + 2), "argument 1 has more elements");
    expect_fault(tm, ce_each(CE_PARAM(1)), "argument 1 is a parameter");
    expect_fault(tm, CE_IN(shorts, SIZE_MAX / 2 + 2), "argument 1 has more elements");
    expect_fault(tm, CE_REDUCE(CE_SUM, shorts, 2), "32 or 64 bits");
    expect_fault(tm, CE_IN((int *)NULL, 1), "null address");
    EXPECT_REFUSED(tm, ce_spawn(ce_describe(tm, CE_TASK(do_nothing), NULL, 1)), "do_nothing", "null");
    EXPECT_ERROR(ce_wait(CE_SPAWN(NULL, do_nothing, CE_PARAM(0))), CE_ERR_USAGE, NULL, "empty");
}
