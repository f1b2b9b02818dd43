/* Each item of a group runs the whole body, with variables of its own. */
#include "support.h"

CE_EXTERN_TASK(carry_scalar);
CE_EXTERN_TASK(carry_by_macro);
CE_EXTERN_TASK(carry_by_helper);
CE_EXTERN_TASK(carry_array);
CE_EXTERN_TASK(carry_reals);
CE_EXTERN_TASK(work_between_phases);
CE_EXTERN_TASK(have_no_phase);
CE_EXTERN_TASK(leave_phases_early);
CE_EXTERN_TASK(carry_and_leave_early);
CE_EXTERN_TASK(multiply_in_tiles);
CE_EXTERN_TASK(hold_reductions);
CE_EXTERN_TASK(reduce_between_phases);
CE_EXTERN_TASK(fail_after_phases);
CE_EXTERN_TASK(return_from_phase);
CE_EXTERN_TASK(return_by_pasting);
CE_EXTERN_TASK(jump_from_phase);
CE_EXTERN_TASK(miss_phase);
CE_EXTERN_TASK(ask_too_much_after_phase);

enum { GROUPS = 5, ITEMS = 24, ALL_ITEMS = GROUPS * ITEMS };

static HTask task_reading(TaskManager *tm, const ce_definition *definition, const uint32_t *in,
                          size_t items) {
    HTask t = on_gpu(ce_create_task(tm, definition));
    ce_set_input(t, 0, in, GROUPS * items * WORD);
    ce_slice_input(t, 0, ce_elements(items * WORD));
    return t;
}

static ce_status run_words(TaskManager *tm, const ce_definition *definition, const uint32_t *in,
                           uint32_t *out, size_t x, size_t y, size_t z) {
    HTask t = task_reading(tm, definition, in, x * y * z);
    ce_set_output(t, 0, out, GROUPS * x * y * z * WORD);
    ce_slice_output(t, 0, ce_elements(x * y * z * WORD));
    ce_iterate_groups(t, GROUPS, 1, 1, x, y, z);
    return ce_wait_all(tm);
}

/* The first group's words are all 0, for which one variable would do as well as one for each item. */
static void check_tripling(TaskManager *tm, const ce_definition *definition, size_t x, size_t y, size_t z) {
    size_t items = x * y * z, rest = (GROUPS - 1) * items;
    uint32_t *in = new_words(GROUPS * items), *out = new_ramp(GROUPS * items, 1, 0);
    write_ramp(in + items, rest, 7, 1001);
    set_context("%s with %zu x %zu x %zu items", definition->name, x, y, z);
    EXPECT_OK(run_words(tm, definition, in, out, x, y, z));
    EXPECT_RAMP(out, items, 0, 0);
    EXPECT_RAMP(out + items, rest, 3 * 7, 3 * 1001);
}

TEST(items_keep_their_variables_from_phase_to_phase) {
    check_tripling(tm, CE_TASK(carry_scalar), ITEMS, 1, 1);
    check_tripling(tm, CE_TASK(carry_by_macro), ITEMS, 1, 1);
    check_tripling(tm, CE_TASK(carry_by_helper), 4, 3, 2);
    check_tripling(tm, CE_TASK(carry_reals), 1, ITEMS, 1);
}

TEST(items_keep_arrays_in_the_largest_group) {
    /* A device may have no room for so many arrays. */
    check_tripling(tm, CE_TASK(carry_array), has_gpu(tm) ? ITEMS : ce_get_info(tm).max_group_items, 1, 1);
}

TEST(each_item_runs_the_code_outside_phases) {
    check_tripling(tm, CE_TASK(work_between_phases), 4, 3, 2);
    check_tripling(tm, CE_TASK(work_between_phases), 1, 1, 1);
    check_tripling(tm, CE_TASK(have_no_phase), ITEMS, 1, 1);
}

TEST(break_and_continue_leave_a_phase_for_one_item) {
    check_tripling(tm, CE_TASK(leave_phases_early), ITEMS, 1, 1);
    check_tripling(tm, CE_TASK(carry_and_leave_early), ITEMS, 1, 1);
}

TEST(items_accumulate_over_a_loop_of_phases) {
    enum { TILE = 8, TILES = 3, SIDE = TILE * TILES, CELLS = SIDE * SIDE };
    uint32_t *a = new_ramp(CELLS, 1, 2654435761U), *b = new_ramp(CELLS, 5, 40503);
    uint32_t *product = new_words(CELLS), *expected = new_words(CELLS);
    for (int cell = 0; cell < CELLS; cell++)
        for (int k = 0; k < SIDE; k++)
            expected[cell] += a[cell / SIDE * SIDE + k] * b[k * SIDE + cell % SIDE];
    HTask t = on_gpu(task_writing(tm, CE_TASK(multiply_in_tiles), product, CELLS * WORD));
    ce_set_input(t, 0, a, CELLS * WORD);
    ce_set_input(t, 1, b, CELLS * WORD);
    ce_slice_output(t, 0,
                    (ce_slice){.stride_x = TILE * WORD,
                               .stride_y = TILE * SIDE * WORD,
                               .bytes = TILE * WORD,
                               .rows = TILE,
                               .pitch = SIDE * WORD});
    ce_set_local(t, 2 * TILE * TILE * WORD);
    EXPECT_OK(ce_iterate_groups(t, TILES, TILES, 1, TILE, TILE, 1));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(product, expected, CELLS * WORD);
}

/* The inputs fall from ALL_ITEMS to 1. Output 0 starts at 1000, and output 1 at 2. */
static void check_reductions(TaskManager *tm, const ce_definition *definition, ce_reduction second,
                             uint32_t expected) {
    uint32_t *sum = new_ramp(1, 1000, 0), *other = new_ramp(1, 2, 0);
    HTask t = task_reading(tm, definition, new_ramp(ALL_ITEMS, ALL_ITEMS, UINT32_MAX), ITEMS);
    ce_set_output(t, 0, sum, WORD);
    ce_set_output(t, 1, other, WORD);
    ce_reduce(t, 0, CE_SUM, CE_UINT32);
    ce_reduce(t, 1, second, CE_UINT32);
    EXPECT_OK(ce_iterate_groups(t, GROUPS, 1, 1, ITEMS, 1, 1));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(*sum, 1000 + ALL_ITEMS * (ALL_ITEMS + 1) / 2);
    EXPECT_EQUAL(*other, expected);
}

TEST(each_item_has_its_own_reductions) {
    check_reductions(tm, CE_TASK(hold_reductions), CE_MAX, ALL_ITEMS);
    check_reductions(tm, CE_TASK(reduce_between_phases), CE_SUM, 2 + ALL_ITEMS);
}

/* Column x of each output is the slice of group x, and the body updates its first row. */
TEST(reductions_of_items_may_be_sliced) {
    uint32_t *sums = new_ramp(2 * GROUPS, 1000, 0), *greatest = new_ramp(2 * GROUPS, 2, 0);
    HTask t = task_reading(tm, CE_TASK(hold_reductions), new_ramp(ALL_ITEMS, 1, 1), ITEMS);
    for (size_t i = 0; i < 2; i++) {
        ce_set_output(t, i, i ? greatest : sums, 2 * GROUPS * WORD);
        ce_slice_output(t, i, (ce_slice){.stride_x = WORD, .bytes = WORD, .rows = 2, .pitch = GROUPS * WORD});
        ce_reduce(t, i, i ? CE_MAX : CE_SUM, CE_UINT32);
    }
    EXPECT_OK(ce_iterate_groups(t, GROUPS, 1, 1, ITEMS, 1, 1));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(sums, GROUPS, 1000 + ITEMS * (ITEMS + 1) / 2, ITEMS * ITEMS);
    EXPECT_RAMP(sums + GROUPS, GROUPS, 1000, 0);
    EXPECT_RAMP(greatest, GROUPS, ITEMS, ITEMS);
    EXPECT_RAMP(greatest + GROUPS, GROUPS, 2, 0);
}

static ce_status run_with_large_reduction(TaskManager *tm, const ce_definition *definition, uint32_t *sum) {
    enum { MANY_ITEMS = 256, LARGE_WORDS = 1 << 19 };
    HTask t = placed(task_reading(tm, definition, new_ramp(GROUPS * MANY_ITEMS, 1, 0), MANY_ITEMS), CE_PPE);
    ce_set_output(t, 0, sum, WORD);
    ce_set_output(t, 1, new_words(LARGE_WORDS), LARGE_WORDS * WORD);
    ce_reduce(t, 0, CE_SUM, CE_UINT32);
    ce_reduce(t, 1, CE_SUM, CE_UINT32);
    ce_iterate_groups(t, 1, 1, 1, MANY_ITEMS, 1, 1);
    return ce_wait_all(tm);
}

TEST(large_reduction_is_copied_only_for_items_that_keep_its_values) {
    if (skip_if(ce_get_info(tm).max_group_items < 256, "groups are too small"))
        return;
    uint32_t *sum = new_words(1);
    EXPECT_OK(run_with_large_reduction(tm, CE_TASK(reduce_between_phases), sum));
    EXPECT_EQUAL(*sum, 256);
    EXPECT_ERROR(run_with_large_reduction(tm, CE_TASK(hold_reductions), sum), CE_ERR_MEMORY,
                 "hold_reductions", "update it in one statement");
}

/* One item of group 3 has an input of 0. */
static ce_status run_with_zero(TaskManager *tm, const ce_definition *definition, int item) {
    uint32_t *in = new_ramp(ALL_ITEMS, 1, 1);
    in[3 * ITEMS + item] = 0;
    set_context("%s, item %d", definition->name, item);
    return run_words(tm, definition, in, new_words(ALL_ITEMS), ITEMS, 1, 1);
}

static const int first_middle_and_last[] = {0, ITEMS / 2, ITEMS - 1};

TEST(later_item_does_not_erase_a_failure) {
    for (size_t i = 0; i < COUNT_OF(first_middle_and_last); i++)
        EXPECT_ERROR(run_with_zero(tm, CE_TASK(fail_after_phases), first_middle_and_last[i]), CE_ERR_TASK,
                     "fail_after_phases", "returned 5 at group (3, 0, 0)");
}

/* A CPU finds it out when it happens, and OpenCL refuses the task. */
static void check_astray(TaskManager *tm, const ce_definition *definition, const char *on_cpu,
                         const char *on_device) {
    const char *words = has_opencl(tm) ? on_device : on_cpu;
    for (size_t i = 0; i < COUNT_OF(first_middle_and_last); i++) {
        EXPECT(run_with_zero(tm, definition, first_middle_and_last[i]) != CE_OK);
        EXPECT_CONTAINS(ce_error(tm), definition->name);
        EXPECT_CONTAINS(ce_error(tm), words);
    }
    check_tripling(tm, CE_TASK(carry_scalar), ITEMS, 1, 1);
}

TEST(return_or_goto_out_of_a_phase_is_an_error) {
    check_astray(tm, CE_TASK(return_from_phase), "by `return` or `goto`", "`return` leaves a phase");
    check_astray(tm, CE_TASK(return_by_pasting), "by `return` or `goto`", "return_inside_a_phase");
    check_astray(tm, CE_TASK(jump_from_phase), "by `return` or `goto`", "`goto` leaves a phase");
}

TEST(item_that_misses_a_phase_is_an_error) {
    check_astray(tm, CE_TASK(miss_phase), "do not all reach the same phases", "depends on the item");
}

TEST(item_may_be_stopped_while_others_wait) {
    for (size_t i = 0; i < COUNT_OF(first_middle_and_last); i++)
        EXPECT_ERROR(run_with_zero(tm, CE_TASK(ask_too_much_after_phase), first_middle_and_last[i]),
                     CE_ERR_USAGE, "ask_too_much_after_phase", "output 1");
    check_tripling(tm, CE_TASK(carry_scalar), ITEMS, 1, 1);
}
