/* Outputs that are sums, minima or maxima. */
#include "support.h"
#include "tasks/fold.h"

CE_EXTERN_TASK(fold_into_bins);
CE_EXTERN_TASK(histogram);
CE_EXTERN_TASK(summarise);

/* Bin 0 gets positive values, bin 1 negative ones and bin 2 both, so a wrong neutral element shows. The last
 * bin gets none. */
enum { USED_BINS = 3, BINS = 4, VALUES = 10007 };

static int32_t value_at(size_t i) {
    int32_t magnitude = 2 + (int32_t)(i * 7919 % 97);
    return i % USED_BINS == 1 || (i % USED_BINS == 2 && i % 2) ? -magnitude : magnitude;
}

static void check_fold(TaskManager *tm, int type, int operation) {
    static const ce_type types[FOLD_TYPES] = {CE_INT32, CE_UINT32, CE_INT64, CE_UINT64, CE_FLOAT, CE_DOUBLE};
    static const ce_reduction reductions[FOLD_OPERATIONS] = {CE_SUM, CE_MIN, CE_MAX};
    static const size_t sizes[FOLD_TYPES] = {4, 4, 8, 8, 4, 8};
    static const int32_t held_before[BINS] = {50, -50, 1000, -7};
    size_t bytes = BINS * sizes[type];
    void *bins = test_memory(bytes), *expected = test_memory(bytes);
    int32_t *values = test_memory(VALUES * sizeof *values);
    for (int bin = 0; bin < BINS; bin++) {
        fold(bins, bin, type, FOLD_SUM, held_before[bin]);
        fold(expected, bin, type, FOLD_SUM, held_before[bin]);
    }
    for (size_t i = 0; i < VALUES; i++) {
        values[i] = value_at(i);
        fold(expected, (int64_t)(i % USED_BINS), type, operation, values[i]);
    }
    HTask t = task_writing(tm, CE_TASK(fold_into_bins), bins, bytes);
    ce_set_input(t, 0, values, VALUES * sizeof *values);
    ce_reduce(t, 0, reductions[operation], types[type]);
    ce_set_param(t, 0, type);
    ce_set_param(t, 1, operation);
    ce_set_param(t, 2, USED_BINS);
    EXPECT_OK(ce_iterate(t, VALUES, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_BYTES(bins, expected, bytes);
}

TEST(reductions_of_each_type_and_operation) {
    for (int type = 0; type < FOLD_TYPES; type++)
        for (int operation = 0; operation < FOLD_OPERATIONS; operation++) {
            set_context("type %d, operation %d", type, operation);
            check_fold(tm, type, operation);
        }
}

/* Counts the words 0, 1, 2 and so on, which fill all bins evenly: one for each index, nx by ny. */
static HTask histogram_task(TaskManager *tm, size_t nx, size_t ny, uint32_t *bins, size_t bin_count) {
    size_t words = nx * ny;
    HTask t = task_writing(tm, CE_TASK(histogram), bins, bin_count * WORD);
    ce_set_input(t, 0, new_ramp(words, 0, 1), words * WORD);
    ce_slice_input(t, 0, slice_per_index(WORD, nx, ny));
    ce_reduce(t, 0, CE_SUM, CE_UINT32);
    return placed(t, where_it_fits(tm, bin_count * WORD));
}

TEST(histograms_small_and_large) {
    const size_t words = 1 << 18, bin_counts[] = {1, 256, 1 << 15, 1 << 16};
    for (size_t i = 0; i < COUNT_OF(bin_counts); i++) {
        uint32_t *bins = new_ramp(bin_counts[i], 0, 1);
        ce_iterate(histogram_task(tm, words / 4, 4, bins, bin_counts[i]), words / 4, 4, 1);
        EXPECT_OK(ce_wait_all(tm));
        EXPECT_RAMP(bins, bin_counts[i], (uint32_t)(words / bin_counts[i]), 1);
    }
}

TEST(reduction_over_no_index_or_one) {
    uint32_t count = 40;
    ce_iterate(histogram_task(tm, 1, 1, &count, 1), 0, 1, 1);
    ce_spawn(histogram_task(tm, 1, 1, &count, 1));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(count, 41);
}

TEST(reductions_take_their_turn_among_other_tasks) {
    uint32_t count = 0, halfway = 0;
    ce_spawn(fill_task(tm, &count, 1, 5));
    ce_iterate(histogram_task(tm, WORDS, 1, &count, 1), WORDS, 1, 1);
    ce_spawn(copy_task(tm, &count, &halfway, 1));
    ce_iterate(histogram_task(tm, WORDS, 1, &count, 1), WORDS, 1, 1);
    ce_iterate(histogram_task(tm, WORDS, 1, &count, 1), WORDS, 1, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(halfway, 5 + WORDS);
    EXPECT_EQUAL(count, 5 + 3 * WORDS);
}

TEST(sliced_reduction_gives_each_row_its_own_bins) {
    enum { ROWS = 5, ROW_BINS = 4, ALL_BINS = ROWS * ROW_BINS };
    uint32_t *bins = new_ramp(ALL_BINS, 0, 1);
    HTask t = histogram_task(tm, WORDS, ROWS, bins, ALL_BINS);
    ce_slice_output(t, 0, ce_rows(ROW_BINS * WORD));
    EXPECT_OK(ce_iterate(t, WORDS, ROWS, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_RAMP(bins, ALL_BINS, WORDS / ROW_BINS, 1);
}

TEST(every_item_of_a_grouped_launch_may_update_a_reduction) {
    enum { GROUPS = 33, ITEMS = 16, BIN_COUNT = 4 };
    uint32_t bins[BIN_COUNT] = {0, 1, 2, 3};
    HTask t = histogram_task(tm, GROUPS * ITEMS, 1, bins, BIN_COUNT);
    ce_slice_input(t, 0, ce_elements(ITEMS * WORD));
    ce_iterate_groups(t, GROUPS, 1, 1, ITEMS, 1, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(bins, BIN_COUNT, GROUPS * ITEMS / BIN_COUNT, 1);
}

TEST(list_data_declares_two_reductions_beside_a_plain_output) {
    const uint64_t count = 1000003;
    uint64_t sum = 0;
    uint32_t maximum = 0, *copy = new_words(count);
    const ListElement outputs[] = {
        {.addr = &sum, .size = sizeof sum, .reduction = CE_SUM, .type = CE_UINT64},
        {.addr = &maximum, .size = sizeof maximum, .reduction = CE_MAX, .type = CE_UINT32},
        {.addr = copy, .size = count * WORD, .slice = ce_elements(WORD)}};
    HTask t = ce_create_task(tm, CE_TASK(summarise));
    ce_set_input(t, 0, new_ramp(count, 1, 1), count * WORD);
    ce_slice_input(t, 0, ce_elements(WORD));
    ce_set_outputs(t, &(ListData){COUNT_OF(outputs), outputs});
    EXPECT_OK(ce_iterate(t, count, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_EQUAL(sum, count * (count + 1) / 2);
    EXPECT_EQUAL(maximum, count);
    EXPECT_RAMP(copy, count, 1, 1);
}

/* So many that several threads merge the copies, of which the second launch finds those of the first. */
TEST(histogram_with_a_quarter_of_a_million_bins) {
    enum { BIN_COUNT = 1 << 18, ROUNDS = 4 };
    uint32_t *bins = new_ramp(BIN_COUNT, 0, 1);
    for (int launch = 0; launch < 2; launch++)
        ce_iterate(histogram_task(tm, BIN_COUNT, ROUNDS, bins, BIN_COUNT), BIN_COUNT, ROUNDS, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(bins, BIN_COUNT, 2 * ROUNDS, 1);
}

/* It keeps the sum across a wait, in which its thread may run other indices. */
static int count_after_a_child(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t *count = ce_get_output(s, wbuf, 0), before = *count, one = 0;
    ce_spawn(fill_task(ce_manager(s), &one, 1, 1));
    ce_status status = ce_wait_all(ce_manager(s));
    *count = before + one;
    return status != CE_OK;
}
CE_DEFINE_HOST_TASK(count_after_a_child);

TEST(host_task_may_wait_in_the_midst_of_updating_a_reduction) {
    uint32_t count = 3;
    HTask t = task_writing(tm, CE_TASK(count_after_a_child), &count, WORD);
    ce_reduce(t, 0, CE_SUM, CE_UINT32);
    EXPECT_OK(ce_iterate(t, 100, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_EQUAL(count, 103);
}
