/* The rules and limits of OpenCL, on a device that pretends to have less. */
#include "conformance/support.h"
#include "mock/mock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

CE_EXTERN_TASK(affine_element);
CE_EXTERN_TASK(histogram);

static void expect_rules_kept(void) {
    EXPECT_EQUAL(atomic_exchange(&broken_rules, 0), 0);
}

static HTask spawn_increment(TaskManager *tm, uint32_t *words, size_t count) {
    HTask t = affine_task_of(tm, CE_TASK(affine_element), words, words, count, 1, 1);
    ce_slice_input(t, 0, ce_elements(WORD));
    ce_slice_output(t, 0, ce_elements(WORD));
    ce_iterate(placed(t, CE_GPU(0)), count, 1, 1);
    return t;
}

/* The whole array gets one buffer, whose parts then go up, through a kernel and down at once. */
static void check_streaming(TaskManager *tm, size_t part_words) {
    enum { PARTS = 8, AHEAD = 2, ROUNDS = 3 };
    set_context("parts of %zu words", part_words);
    uint32_t *words = new_ramp(PARTS * part_words, 0, 1);
    EXPECT_OK(ce_wait(spawn_increment(tm, words, PARTS * part_words)));
    for (int round = 0; round < ROUNDS; round++) {
        HTask tasks[PARTS];
        for (size_t i = 0; i < PARTS + AHEAD; i++) {
            if (i < PARTS)
                tasks[i] = spawn_increment(tm, words + i * part_words, part_words);
            if (i >= AHEAD)
                EXPECT_OK(ce_wait(tasks[i - AHEAD]));
        }
    }
    EXPECT_RAMP(words, PARTS * part_words, 1 + ROUNDS, 1);
    expect_rules_kept();
}

TEST(no_queue_writes_a_buffer_that_another_uses) {
    if (skip_without_gpu(tm))
        return;
    for (int i = 0; i < 3; i++) {
        check_streaming(tm, 64);
        check_streaming(tm, 1 << 16);
    }
}

TEST(shortage_in_a_command_evicts_and_tries_again) {
    static const char *const commands[] = {"clEnqueueNDRangeKernel", "clEnqueueWriteBuffer"};
    enum { LINKS = 4 };
    if (skip_without_gpu(tm))
        return;
    disguise.reports_shortages = true;
    for (size_t i = 0; i < COUNT_OF(commands) * LINKS; i++) {
        set_context("%s, call %zu", commands[i / LINKS], i % LINKS + 1);
        uint32_t *words = new_ramp(WORDS, 0, 1);
        plan_failure((Plan){.call = (int)(i % LINKS) + 1, .only = commands[i / LINKS]});
        for (int link = 0; link < LINKS; link++) {
            uint32_t *next = new_words(WORDS);
            ce_spawn(placed(affine_task(tm, words, next, WORDS, 1, 1), CE_GPU(0)));
            words = next;
        }
        EXPECT_OK(ce_wait_all(tm));
        EXPECT(end_plan());
        EXPECT_RAMP(words, WORDS, LINKS, 1);
    }

    uint32_t *kept = new_words(WORDS);
    EXPECT_OK(ce_keep(tm, kept, WORDS * WORD));
    EXPECT_OK(ce_wait(spawned(placed(fill_task(tm, kept, WORDS, 7), CE_GPU(0)))));
    uint64_t downloaded = ce_get_stats(tm).download_bytes;
    plan_failure((Plan){.call = 1, .repeats = 100, .only = commands[0]});
    ce_spawn(placed(fill_task(tm, new_words(1), 1, 1), CE_GPU(0)));
    ce_status status = ce_wait_all(tm);
    end_plan();
    EXPECT(status == CE_ERR_MEMORY);
    EXPECT_EQUAL(ce_get_stats(tm).download_bytes - downloaded, WORDS * WORD);
    EXPECT_OK(ce_unkeep(tm, kept));
    EXPECT_RAMP(kept, WORDS, 7, 0);
    disguise.reports_shortages = false;
    expect_rules_kept();
}

enum { GROUPS = 512, ITEMS = 32, BINS = 1 << 14 };

/* Adds 1 to each bin. */
static ce_status count_in_groups(TaskManager *tm, uint32_t *bins, int where) {
    static uint32_t words[BINS];
    write_ramp(words, BINS, 0, 1);
    HTask t = task_writing(tm, CE_TASK(histogram), bins, BINS * WORD);
    ce_set_input(t, 0, words, sizeof words);
    ce_slice_input(t, 0, ce_elements(ITEMS * WORD));
    ce_reduce(t, 0, CE_SUM, CE_UINT32);
    ce_iterate_groups(placed(t, where), GROUPS, 1, 1, ITEMS, 1, 1);
    return ce_wait_all(tm);
}

static const char *stats_at_close(TaskManager *tm) {
    enum { BYTES = 4096 };
    char *text = test_memory(BYTES);
    int ends[2] = {-1, -1}, errors = dup(STDERR_FILENO);
    EXPECT(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    ce_status status = ce_close(tm);
    dup2(errors, STDERR_FILENO);
    close(errors);
    close(ends[1]);
    EXPECT(read(ends[0], text, BYTES - 1) > 0);
    close(ends[0]);
    EXPECT_OK(status);
    return text;
}

/* The disguise makes the device refuse the task. On `any`, one of the runs is the device's trial. */
static void check_refused_groups(ce_status status, const char *reason) {
    enum { RUNS = 12 };
    setenv("CERIA_STATS", "1", 1);
    TaskManager *tm = open_manager((ce_options){0});
    unsetenv("CERIA_STATS");
    EXPECT_ERROR(count_in_groups(tm, new_words(BINS), CE_GPU(0)), status, "histogram", reason);
    uint32_t *words = new_words(WORDS), *bins = new_words(BINS);
    EXPECT_OK(ce_wait(spawn_increment(tm, words, WORDS)));
    EXPECT_RAMP(words, WORDS, 1, 0);
    EXPECT_OK(ce_keep(tm, bins, BINS * WORD));
    for (int run = 0; run < RUNS && backend_is("any"); run++)
        EXPECT_OK(count_in_groups(tm, bins, CE_ANY));
    const char *stats = stats_at_close(tm);
    if (backend_is("any")) {
        EXPECT_RAMP(bins, BINS, RUNS, 0);
        EXPECT_CONTAINS(stats, "refused task 'histogram'");
        EXPECT_CONTAINS(stats, reason);
    }
    expect_rules_kept();
    disguise = (Disguise){0};
}

TEST(group_larger_than_its_kernel_allows_is_refused) {
    if (skip_without_gpu(tm))
        return;
    disguise.most_kernel_items = ITEMS - 1;
    check_refused_groups(CE_ERR_BACKEND, "can run this body with 31");
}

TEST(copies_of_a_reduction_stay_within_the_largest_buffer) {
    if (skip_without_gpu(tm))
        return;
    disguise.most_storage_bytes = 2 * ITEMS * BINS * WORD;
    TaskManager *opened = open_manager((ce_options){0});
    uint32_t *bins = new_words(BINS);
    EXPECT_OK(count_in_groups(opened, bins, CE_GPU(0)));
    EXPECT_RAMP(bins, BINS, 1, 0);
    EXPECT_OK(ce_close(opened));
    disguise.most_storage_bytes = ITEMS * BINS * WORD / 2;
    check_refused_groups(CE_ERR_MEMORY, "in one buffer");
}

TEST(double_reduction_needs_fp64) {
    if (skip_without_gpu(tm))
        return;
    disguise.lacks_fp64 = true;
    TaskManager *plain = open_manager((ce_options){0});
    HTask t = task_writing(plain, CE_TASK(histogram), test_memory(sizeof(double)), sizeof(double));
    ce_set_input(t, 0, new_words(1), WORD);
    ce_reduce(t, 0, CE_SUM, CE_DOUBLE);
    ce_iterate(placed(t, CE_GPU(0)), WORDS, 1, 1);
    EXPECT_ERROR(ce_close(plain), CE_ERR_BACKEND, "reduction of doubles", "fp64");
    disguise.lacks_fp64 = false;
}

TEST(default_device_is_not_one_with_opencl_1_1) {
    if (skip_without_gpu(tm) || skip_if(getenv("CERIA_DEVICE"), "CERIA_DEVICE is set"))
        return;
    disguise.follows_old_device = true;
    TaskManager *opened = open_manager((ce_options){0});
    EXPECT_TEXT(ce_get_info(opened).device, ce_get_info(tm).device);
    EXPECT_OK(ce_close(opened));
    EXPECT_ERROR(ce_open(&opened, &(ce_options){.backend = "gpu", .device = "0"}), CE_ERR_BACKEND, "old",
                 "needs 1.2");
    disguise.follows_old_device = false;
}

/* Like a plug-in that is loaded again and again: a definition at one address, each time with no identity yet.
 */
TEST(reloaded_tasks_get_their_own_kernels_and_old_ones_go) {
    enum { LOADS = 700, MOST_KEPT = 512 };
    if (skip_if(!backend_is("gpu"), "needs the gpu backend"))
        return;
    TaskManager *opened = open_manager((ce_options){0});
    int kernels_before = live_kernels;
    uint32_t *words = new_words(1);
    for (uint32_t load = 0; load < LOADS; load++) {
        static ce_definition definition;
        static ce_identity_ identity;
        definition = load % 2 ? *CE_TASK(affine_element) : *CE_TASK(histogram);
        identity = (ce_identity_){0};
        definition.identity = &identity;
        uint32_t before = *words;
        ce_spawn(affine_task_of(opened, &definition, words, words, 1, 1, 10));
        EXPECT_OK(ce_wait_all(opened));
        EXPECT_EQUAL(*words - before, load % 2 ? 10 : 1);
        memset(&definition, 0xFF, sizeof definition);
    }
    EXPECT_EQUAL(live_kernels - kernels_before, MOST_KEPT);
    EXPECT_OK(ce_close(opened));
}

TEST(repeated_launch_sets_no_argument_again) {
    if (skip_without_gpu(tm))
        return;
    enum { REPEATS = 20 };
    uint32_t *words = new_ramp(WORDS, 0, 1);
    EXPECT_OK(ce_keep(tm, words, WORDS * WORD));
    EXPECT_OK(ce_wait(spawn_increment(tm, words, WORDS)));
    plan_failure((Plan){.call = 1, .only = "clSetKernelArg"});
    for (int i = 0; i < REPEATS; i++)
        spawn_increment(tm, words, WORDS);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT(!end_plan());
    EXPECT_OK(ce_unkeep(tm, words));
    EXPECT_RAMP(words, WORDS, 1 + REPEATS, 1);
}
