/* What a device does differently from a CPU: it cannot stop an item, and has less room for variables and for
 * copies of reductions. */
#include "support.h"

#include <stdio.h>

CE_EXTERN_TASK(fail_in_phase);
CE_EXTERN_TASK(ask_for);
CE_EXTERN_TASK(copy_to_second);
CE_EXTERN_TASK(look_up_privately);
CE_EXTERN_TASK(add_to_first_float);

enum { GROUPS = 3, ITEMS = 16, NOBODY = -1 };

static bool skip_unless_gpu_alone(TaskManager *tm) {
    return skip_if(!has_gpu(tm) || ce_get_info(tm).spes > 0, "needs a GPU and no SPEs");
}

static ce_status run_phases(TaskManager *tm, uint32_t *count, int failing_item, int returning_group) {
    HTask t = ce_create_task(tm, CE_TASK(fail_in_phase));
    if (count) {
        ce_set_output(t, 0, count, WORD);
        ce_reduce(t, 0, CE_SUM, CE_UINT32);
    }
    ce_set_param(t, 0, failing_item);
    ce_set_param(t, 1, returning_group);
    ce_iterate_groups(t, GROUPS, 1, 1, ITEMS, 1, 1);
    return ce_wait_all(tm);
}

TEST(any_item_of_a_group_can_fail_it) {
    if (skip_unless_gpu_alone(tm))
        return;
    for (int item = 0; item < GROUPS * ITEMS; item++) {
        char group[32];
        snprintf(group, sizeof group, "9 at group (%d, 0, 0)", item / ITEMS);
        set_context("item %d", item);
        EXPECT_ERROR(run_phases(tm, NULL, item, NOBODY), CE_ERR_TASK, "fail_in_phase", group);
        EXPECT_ERROR(run_phases(tm, new_words(1), item, (item / ITEMS + 1) % GROUPS), CE_ERR_TASK, NULL,
                     group);
    }
    uint32_t count = 0;
    EXPECT_OK(run_phases(tm, &count, ITEMS + 1, 1));
    EXPECT_EQUAL(count, (GROUPS - 1) * ITEMS);
}

enum { ASK_INPUT = 1, ASK_OUTPUT, ASK_INPUT_SIZE, ASK_OUTPUT_SHAPE, ASK_LOCAL };

/* A kept neighbour shares the output's storage, and would show a stray write. */
static void check_request(TaskManager *tm, size_t count, int inputs, int request, int entry,
                          const char *words) {
    uint32_t *out = new_words(count + WORDS), *neighbour = out + count, *in = new_words(count);
    EXPECT_OK(ce_keep(tm, neighbour, WORDS * WORD));
    ce_spawn(fill_task(tm, neighbour, WORDS, 3));
    const size_t first_askers[] = {0, count - 1, count};
    for (size_t i = 0; i < COUNT_OF(first_askers); i++) {
        set_context("%d inputs, request %d for %d, from index %zu", inputs, request, entry, first_askers[i]);
        HTask t = task_writing(tm, CE_TASK(ask_for), out, count * WORD);
        for (int input = 0; input < inputs; input++)
            ce_set_input(t, (size_t)input, in, count * WORD);
        ce_set_param(t, 0, request);
        ce_set_param(t, 1, entry);
        ce_set_param(t, 2, (int64_t)first_askers[i]);
        ce_iterate(t, count, 1, 1);
        if (first_askers[i] < count)
            EXPECT_ERROR(ce_wait(t), CE_ERR_USAGE, "ask_for", words);
        else if (EXPECT_OK(ce_wait(t)))
            EXPECT_RAMP(out, count, 5, 0);
    }
    EXPECT_OK(ce_unkeep(tm, neighbour));
    EXPECT_RAMP(neighbour, WORDS, 3, 0);
}

TEST(device_reports_a_request_for_what_was_not_declared) {
    enum { PACKED_INPUTS = 40 };
    if (skip_unless_gpu_alone(tm))
        return;
    check_request(tm, WORDS, 1, ASK_INPUT, 1, "input 1");
    check_request(tm, WORDS, 1, ASK_INPUT, -1, "input -1");
    check_request(tm, WORDS, 1, ASK_OUTPUT, 1, "output 1");
    check_request(tm, WORDS, 1, ASK_INPUT_SIZE, 1000000, "input 1000000");
    check_request(tm, WORDS, 1, ASK_OUTPUT_SHAPE, 2, "output 2");
    check_request(tm, WORDS, 1, ASK_LOCAL, 0, "local memory");
    check_request(tm, WORDS, PACKED_INPUTS, ASK_OUTPUT, 1, "output 1");
    check_request(tm, WORDS, PACKED_INPUTS, ASK_INPUT, PACKED_INPUTS, "input 40");
}

TEST(large_launch_survives_writing_to_a_missing_output) {
    enum { COUNT = 1 << 22 };
    if (skip_unless_gpu_alone(tm))
        return;
    HTask t = task_writing(tm, CE_TASK(copy_to_second), new_words(1), WORD);
    ce_set_input(t, 0, new_ramp(COUNT, 1, 1), COUNT * WORD);
    ce_iterate(t, COUNT, 1, 1);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_USAGE, "copy_to_second", "output 1");
}

/* A GPU sets that much aside for every item that it can have in flight, and may not have it. */
TEST(body_with_a_large_table_of_its_own) {
    enum { COUNT = 512 };
    if (skip_unless_gpu_alone(tm))
        return;
    for (size_t items = 1; items <= 256; items *= 256) {
        uint32_t *out = new_words(COUNT);
        HTask t = task_writing(tm, CE_TASK(look_up_privately), out, COUNT * WORD);
        items == 1 ? ce_iterate(t, COUNT, 1, 1) : ce_iterate_groups(t, COUNT / items, 1, 1, items, 1, 1);
        if (ce_wait(t) == CE_OK || ce_get_info(tm).device_is_cpu)
            EXPECT_RAMP(out, COUNT, 0, 3);
        else
            EXPECT_CONTAINS(ce_error(tm), "look_up_privately");
    }
}

static HTask float_sum_task(TaskManager *tm, float *sums, size_t bytes, float term) {
    HTask t = task_writing(tm, CE_TASK(add_to_first_float), sums, bytes);
    ce_reduce(t, 0, CE_SUM, CE_FLOAT);
    ce_set_param_float(t, 0, term);
    return t;
}

/* The device has room for one copy of the sums, so a single lane of the kernel makes every update. */
TEST(float_sum_in_one_lane_keeps_its_small_terms) {
    enum { BYTES = 400 << 10, UPDATES = (1 << 20) + 5 };
    if (skip_unless_gpu_alone(tm) || skip_without_opencl(tm))
        return;
    TaskManager *small = open_manager((ce_options){.device_mib = 1});
    float *sums = test_memory(BYTES);
    ce_iterate(float_sum_task(small, sums, BYTES, 0.1F), UPDATES, 1, 1);
    EXPECT_OK(ce_wait_all(small));
    EXPECT_NEAR(sums[0], 0.1 * UPDATES, 1e-3);
    sums[0] = 0;
    ce_iterate(float_sum_task(small, sums, BYTES, 1), UPDATES, 1, 1);
    EXPECT_OK(ce_wait_all(small));
    EXPECT_EQUAL(sums[0], UPDATES);

    ce_iterate_groups(float_sum_task(small, sums, BYTES, 1), 2, 1, 1, 4, 1, 1);
    EXPECT_ERROR(ce_wait_all(small), CE_ERR_MEMORY, "add_to_first_float", "reduction for each item");
    EXPECT_OK(ce_close(small));
}
