/* Reductions with the program's own combiner. */
#include "tasks/combiners.h"
#include "support.h"

CE_EXTERN_COMBINER(better);
CE_EXTERN_COMBINER(widen);
CE_EXTERN_TASK(argmax);
CE_EXTERN_TASK(spans_of_indices);

static void run_argmax(TaskManager *tm, const double *values, size_t count, Best *best) {
    HTask t = task_writing(tm, CE_TASK(argmax), best, sizeof *best);
    ce_set_input(t, 0, values, count * sizeof *values);
    ce_slice_input(t, 0, ce_elements(sizeof *values));
    ce_reduce_with(t, 0, CE_COMBINER(better));
    EXPECT_OK(ce_iterate(t, count, 1, 1));
    EXPECT_OK(ce_wait(t));
}

TEST(combiner_finds_the_first_greatest_double) {
    enum { COUNT = 50021, FIRST = 31111, SECOND = 49999 };
    double *values = test_memory(COUNT * sizeof *values);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = -2.0 - (double)(i * 7919 % 1009); /* negative, so a copy that starts as zeros shows */
    values[FIRST] = values[SECOND] = -1.5;
    Best best = {-2.5, -1}, earlier = {-1, -7};
    run_argmax(tm, values, COUNT, &best);
    run_argmax(tm, values, COUNT, &earlier);
    EXPECT_BYTES(&best, (&(Best){-1.5, FIRST}), sizeof best);
    EXPECT_BYTES(&earlier, (&(Best){-1, -7}), sizeof earlier);
}

TEST(combiner_of_an_array_with_and_without_groups) {
    enum { USED = 5, ROUNDS = 64, ITEMS = 16, INDICES = USED * ROUNDS * ITEMS };
    for (int is_grouped = 0; is_grouped <= 1; is_grouped++) {
        Span spans[USED + 1], expected[USED + 1];
        for (int i = 0; i <= USED; i++) {
            spans[i] = (Span){3, 100, 200};
            expected[i] = i < USED ? (Span){3 + INDICES / USED, i, INDICES - USED + i} : spans[i];
        }
        HTask t = ce_create_task(tm, CE_TASK(spans_of_indices));
        const ListElement output = {.addr = spans, .size = sizeof spans, .combiner = CE_COMBINER(widen)};
        ce_set_outputs(t, &(ListData){1, &output});
        ce_set_param(t, 0, USED);
        EXPECT_OK(is_grouped ? ce_iterate_groups(t, INDICES / ITEMS, 1, 1, ITEMS, 1, 1)
                             : ce_iterate(t, INDICES, 1, 1));
        EXPECT_OK(ce_wait(t));
        EXPECT_BYTES(spans, expected, sizeof spans);
    }
}

static void expect_refusal(TaskManager *tm, size_t bytes, const ce_definition *combiner, const char *cause) {
    HTask t = task_writing(tm, CE_TASK(spans_of_indices), test_memory(bytes), bytes);
    ce_reduce_with(t, 0, combiner);
    EXPECT_REFUSED(tm, ce_spawn(t), "spans_of_indices", cause);
}

TEST(mistakes_with_a_combiner_are_named) {
    expect_refusal(tm, sizeof(Span), NULL, "needs a combiner for output 0");
    expect_refusal(tm, sizeof(Span), CE_TASK(argmax), "needs a combiner for output 0");
    expect_refusal(tm, sizeof(Span) + 4, CE_COMBINER(widen), "multiples of 4 and 12");
}
