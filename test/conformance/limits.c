/* Programs that are correct, and lean on the limits of a local store, a mailbox or a device. */
#include "support.h"
#include "tasks/fold.h"

#include <ceria/cell.h>

CE_EXTERN_TASK(fold_into_bins);
CE_EXTERN_TASK(affine_often);

/* Workers divide the space within rows, so the parts of the sums that they hold partly overlap. */
TEST(sliced_reduction_that_all_rows_share_counts_every_row) {
    enum { ROWS = 77 };
    const size_t widths[] = {10, 100, 1000, 5000};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        size_t width = widths[i];
        uint32_t *values = new_ramp(width, 1, 1), *sums = new_words(width);
        HTask t = task_writing(tm, CE_TASK(fold_into_bins), sums, width * WORD);
        ce_set_input(t, 0, values, width * WORD);
        ce_slice_output(t, 0, ce_elements(WORD));
        ce_set_param(t, 0, FOLD_UINT32);
        ce_set_param(t, 1, FOLD_SUM);
        ce_set_param(t, 2, 1);
        ce_reduce(t, 0, CE_SUM, CE_UINT32);
        ce_iterate(t, width, ROWS, 1);
        set_context("%zu columns", width);
        EXPECT_OK(ce_wait_all(tm));
        EXPECT_RAMP(sums, width, ROWS, ROWS);
    }
}

static int store_mail(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t *word = ce_get_output(s, wbuf, 0);
    *word = ce_mail_read(s);
    return 0;
}
CE_DEFINE_CPU_TASK(store_mail);

TEST(spawner_held_by_the_window_may_still_write_to_a_mailbox) {
    enum { WINDOW = 64, FOLLOWERS = 4 * WINDOW };
    if (skip_without_spes(tm, 1))
        return;
    TaskManager *narrow = open_manager((ce_options){.window = WINDOW});
    uint32_t *word = new_words(1);
    ce_spawn(placed(task_writing(narrow, CE_TASK(store_mail), word, WORD), CE_SPE(0)));
    for (int i = 0; i < FOLLOWERS; i++)
        ce_spawn(placed(add_task(narrow, word, 1, 1), CE_SPE_ANY));
    EXPECT_OK(ce_spe_mail_write(narrow, 0, 1000));
    EXPECT_OK(ce_close(narrow));
    EXPECT_EQUAL(*word, 1000 + FOLLOWERS);
}

/* The entries add up to the device's memory, but their storage starts at aligned addresses. */
TEST(long_task_that_a_device_just_cannot_hold_stays_on_the_cpu) {
    enum { HALF_MIB = 1 << 19, ALIGNMENT = 128, RUNS = 8, STEPS = 5000000 };
    if (skip_if(!backend_is("any"), "needs a choice of CPU or GPU"))
        return;
    TaskManager *capped = open_manager((ce_options){.device_mib = 1});
    char *in = ce_allocate(capped, HALF_MIB + ALIGNMENT), *out = ce_allocate(capped, HALF_MIB + ALIGNMENT);
    *(uint32_t *)(void *)(in + WORD) = 1;
    for (int run = 0; run < RUNS; run++) {
        HTask t = task_writing(capped, CE_TASK(affine_often), out + WORD, HALF_MIB);
        ce_set_input(t, 0, in + WORD, HALF_MIB);
        ce_set_param(t, 0, 3);
        ce_set_param(t, 2, STEPS);
        EXPECT_OK(ce_wait(spawned(t)));
    }
    EXPECT_OK(ce_wait_all(capped));
    ce_stats stats = ce_get_stats(capped);
    EXPECT_EQUAL(stats.gpu_tasks, 0);
    EXPECT_EQUAL(stats.ppe_tasks + stats.spe_tasks, RUNS);
    uint32_t power = 1;
    for (int step = 0; step < STEPS; step++)
        power *= 3;
    EXPECT_RAMP((uint32_t *)(void *)(out + WORD), 1, power, 0);
    EXPECT_OK(ce_close(capped));
}
