/* Buffers that stay on a device across waits. */
#include "support.h"

static uint32_t *kept_ramp(TaskManager *tm) {
    uint32_t *words = new_ramp(WORDS, 0, 1);
    EXPECT_OK(ce_keep(tm, words, WORDS * WORD));
    return words;
}

TEST(acquire_waits_and_shows_the_results) {
    uint32_t *words = kept_ramp(tm);
    for (uint32_t round = 1; round <= 3; round++) {
        ce_spawn(add_task(tm, words, WORDS, 1));
        EXPECT_OK(ce_acquire(tm, words, CE_READ));
        EXPECT_RAMP(words, WORDS, round, 1);
        EXPECT_OK(ce_release(tm, words));
    }
    EXPECT_OK(ce_unkeep(tm, words));
}

TEST(tasks_see_what_the_host_wrote_under_an_acquire) {
    uint32_t *words = kept_ramp(tm);
    ce_spawn(add_task(tm, words, WORDS, 1));
    EXPECT_OK(ce_acquire(tm, words, CE_READ_WRITE));
    write_ramp(words + 1, WORDS - 1, 500, 0);
    EXPECT_OK(ce_release(tm, words));
    ce_spawn(add_task(tm, words, WORDS, 1));
    EXPECT_OK(ce_unkeep(tm, words));
    EXPECT_EQUAL(words[0], 2);
    EXPECT_RAMP(words + 1, WORDS - 1, 501, 0);
}

TEST(cpu_task_sees_a_kept_buffer) {
    uint32_t *words = kept_ramp(tm);
    EXPECT_OK(ce_wait(spawned(add_task(tm, words, WORDS, 1))));
    EXPECT_OK(ce_wait(spawned(placed(add_task(tm, words + 1, WORDS - 1, 10), CE_PPE))));
    EXPECT_OK(ce_wait(spawned(add_task(tm, words, WORDS, 100))));
    EXPECT_OK(ce_unkeep(tm, words));
    EXPECT_EQUAL(words[0], 101);
    EXPECT_RAMP(words + 1, WORDS - 1, 112, 1);
}

TEST(unkeep_makes_a_buffer_ordinary_again) {
    uint32_t *words = kept_ramp(tm);
    ce_spawn(add_task(tm, words, WORDS, 1));
    EXPECT_OK(ce_unkeep(tm, words));
    write_ramp(words, WORDS, 40, 0);
    EXPECT_OK(ce_wait(spawned(add_task(tm, words, WORDS, 2))));
    EXPECT_RAMP(words, WORDS, 42, 0);
}

TEST(close_brings_kept_buffers_home) {
    TaskManager *own = open_manager((ce_options){0});
    uint32_t *words = kept_ramp(own);
    EXPECT_OK(ce_wait(spawned(add_task(own, words, WORDS, 1))));
    EXPECT_OK(ce_close(own));
    EXPECT_RAMP(words, WORDS, 1, 1);
}

TEST(task_may_not_declare_acquired_bytes) {
    uint32_t *words = kept_ramp(tm);
    EXPECT_OK(ce_acquire(tm, words, CE_READ));
    EXPECT_REFUSED(tm, ce_spawn(fill_task(tm, words + 5, 1, 0)), "fill", "acquire");
    EXPECT_OK(ce_release(tm, words));
    EXPECT_OK(ce_unkeep(tm, words));
}

TEST(acquire_that_reports_a_failure_does_not_acquire) {
    uint32_t *words = kept_ramp(tm);
    ce_spawn(failing_task(tm, words, WORDS, 0));
    EXPECT_ERROR(ce_acquire(tm, words, CE_READ), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_OK(ce_spawn(fill_task(tm, words, WORDS, 5)));
    EXPECT_OK(ce_unkeep(tm, words));
    EXPECT_RAMP(words, WORDS, 5, 0);
}

TEST(keeping_calls_out_of_order_are_refused) {
    uint32_t *ordinary = new_words(WORDS), *words = kept_ramp(tm);
    EXPECT_ERROR(ce_acquire(tm, ordinary, CE_READ), CE_ERR_USAGE, NULL, "kept");
    EXPECT_ERROR(ce_unkeep(tm, ordinary), CE_ERR_USAGE, NULL, "kept");
    EXPECT_ERROR(ce_release(tm, words), CE_ERR_USAGE, NULL, "acquired");
    EXPECT_ERROR(ce_keep(tm, words + 1, WORD), CE_ERR_USAGE, NULL, "overlap");
    EXPECT_OK(ce_unkeep(tm, words));
}
