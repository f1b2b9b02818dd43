/* One graph on several devices, and one launch on the SPEs and a GPU together. */
#include "support.h"

CE_EXTERN_TASK(affine_often);

static bool skip_without_two_gpus(TaskManager *tm) {
    return skip_if(ce_get_info(tm).gpus < 2, "needs two GPUs");
}

TEST(chain_passes_from_device_to_device) {
    if (skip_without_two_gpus(tm))
        return;
    uint32_t *words = new_ramp(WORDS, 0, 1), *scratch = ce_allocate_scratch(tm, WORDS * WORD);
    EXPECT_OK(ce_keep(tm, words, WORDS * WORD));
    for (int i = 0; i < 20; i++) {
        ce_spawn(placed(overwriting(affine_task(tm, words, scratch, WORDS, 1, 1)), CE_GPU(i % 2)));
        ce_spawn(placed(affine_task(tm, scratch, words, WORDS, 1, 1), CE_GPU(i / 2 % 2)));
        if (i % 5 == 0)
            EXPECT_OK(ce_wait_all(tm));
    }
    EXPECT_OK(ce_unkeep(tm, words));
    EXPECT_OK(ce_free(tm, scratch));
    EXPECT_RAMP(words, WORDS, 40, 1);
}

TEST(failure_on_one_device_skips_a_dependant_on_another) {
    if (skip_without_two_gpus(tm))
        return;
    uint32_t source = 0, copy = 7, bystander = 0;
    ce_spawn(placed(failing_task(tm, &source, 1, 0), CE_GPU(0)));
    ce_spawn(placed(overwriting(copy_task(tm, &source, &copy, 1)), CE_GPU(1)));
    ce_spawn(placed(add_task(tm, &bystander, 1, 1), CE_GPU(1)));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_EQUAL(copy, 7);
    EXPECT_EQUAL(bystander, 1);
}

enum { HEAVY_WORDS = 16384 + 3, REPEATS = 1000, MOST_LAUNCHES = 30, SPLITS_WANTED = 3 };

typedef struct Ramp {
    uint32_t first, step;
} Ramp;

static Ramp spawn_heavy(TaskManager *tm, const uint32_t *in, uint32_t *out, Ramp ramp) {
    HTask t = affine_task_of(tm, CE_TASK(affine_often), in, out, HEAVY_WORDS, 5, 1);
    ce_set_param(t, 2, REPEATS);
    ce_slice_input(t, 0, ce_elements(WORD));
    ce_slice_output(t, 0, ce_elements(WORD));
    ce_iterate(in == out ? t : overwriting(t), HEAVY_WORDS, 1, 1);
    for (int i = 0; i < REPEATS; i++)
        ramp = (Ramp){ramp.first * 5 + 1, ramp.step * 5};
    return ramp;
}

/* A launch is split only where the learned times promise a gain, which depends on the machine. */
TEST(launch_split_between_the_spes_and_a_gpu_runs_each_index_once) {
    if (skip_without_gpu(tm) || skip_without_spes(tm, 1))
        return;
    uint32_t *words = new_ramp(HEAVY_WORDS, 0, 1), *other = new_words(HEAVY_WORDS);
    Ramp ramp = {0, 1};
    uint64_t before = ce_get_stats(tm).split_tasks, splits = 0;
    for (int i = 0; i < MOST_LAUNCHES && splits < SPLITS_WANTED; i += 3) {
        ramp = spawn_heavy(tm, words, other, ramp);
        ramp = spawn_heavy(tm, other, other, ramp);
        ramp = spawn_heavy(tm, other, words, ramp);
        if (!EXPECT_OK(ce_wait_all(tm)) || !EXPECT_RAMP(words, HEAVY_WORDS, ramp.first, ramp.step))
            return;
        splits = ce_get_stats(tm).split_tasks - before;
    }
    skip_if(splits == 0, "the results are right, but no launch was split");
}
