/* One graph on several devices, and one launch on the SPEs and a GPU together. */
#include "support.h"

#include <time.h>

CE_EXTERN_TASK(affine_paced);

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

enum { INDICES = 64 + 3 };

/* A launch is split only if both sides take about as long. So the CPU's version gets its result at once, and
 * then sleeps for as long as the test says. */
static struct pacing {
    uint32_t factor, term; /* of all the steps together */
    int64_t nap_ns;
    atomic_int indices_run;
} pacing;

static int affine_after_a_nap(SchedTask *s, void *rbuf, void *wbuf) {
    nanosleep(&(struct timespec){pacing.nap_ns / 1000000000, pacing.nap_ns % 1000000000}, NULL);
    *(uint32_t *)ce_get_output(s, wbuf, 0) =
        *(const uint32_t *)ce_get_input(s, rbuf, 0) * pacing.factor + pacing.term;
    pacing.indices_run++;
    return 0;
}
CE_DEFINE_CPU_TASK(affine_after_a_nap);
CE_DEFINE_CPU_VERSION(affine_paced, affine_after_a_nap);

typedef struct Launch {
    int doublings; /* it takes 2 to this power steps */
    int kind;      /* what the manager has learned of one kind does not count for another */
    bool is_in_place;
} Launch;

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Checks its results, and returns how long it took. */
static int64_t run_launch(TaskManager *tm, Launch launch, int where) {
    pacing.factor = 5, pacing.term = 1, pacing.indices_run = 0;
    for (int i = 0; i < launch.doublings; i++)
        pacing.term *= pacing.factor + 1, pacing.factor *= pacing.factor;
    uint32_t *in = new_ramp(INDICES, 0, 1), *out = launch.is_in_place ? in : new_words(INDICES);
    HTask t = placed(affine_task_of(tm, CE_TASK(affine_paced), in, out, INDICES, 5, 1), where);
    ce_set_param(t, 2, INT64_C(1) << launch.doublings);
    ce_set_param(t, 3, INT64_C(4) << 3 * launch.kind);
    ce_slice_input(t, 0, ce_elements(WORD));
    ce_slice_output(t, 0, ce_elements(WORD));
    int64_t start = now_ns();
    ce_iterate(launch.is_in_place ? t : overwriting(t), INDICES, 1, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(out, INDICES, pacing.term, pacing.factor);
    return now_ns() - start;
}

/* Lengthens the launch until it is well worth splitting, and paces the SPEs to match the GPU. */
static void match_paces(TaskManager *tm, Launch *launch) {
    enum { LEAST_NS = 8000000, RUNS = 3 };
    int64_t least_ns = INT64_MAX;
    for (int runs = 0; runs < RUNS && launch->doublings < 30; runs++) {
        least_ns = ce_least_(least_ns, run_launch(tm, *launch, CE_GPU(0)));
        if (least_ns < LEAST_NS)
            launch->doublings++, least_ns = INT64_MAX, runs = -1;
    }
    pacing.nap_ns = least_ns / INDICES * ce_least_(ce_get_info(tm).spes, INDICES);
}

static bool is_split_soon(TaskManager *tm, Launch launch) {
    enum { MOST_LAUNCHES = 12 }; /* each side is first tried four times */
    uint64_t before = ce_get_stats(tm).split_tasks;
    for (int i = 0; i < MOST_LAUNCHES && ce_get_stats(tm).split_tasks == before; i++)
        run_launch(tm, launch, CE_ANY);
    return ce_get_stats(tm).split_tasks > before;
}

/* The paces may be five times apart. If the machine's load changes by more, they are matched again. */
TEST(launch_split_between_the_spes_and_a_gpu_runs_each_index_once) {
    enum { KINDS = 20 };
    if (skip_if(!backend_is("any"), "needs a choice of CPU or GPU"))
        return;
    Launch launch = {.doublings = 10};
    for (int is_in_place = 0; is_in_place <= 1; is_in_place++) {
        bool is_split = false;
        for (launch.is_in_place = is_in_place; !is_split && launch.kind < KINDS; launch.kind++) {
            match_paces(tm, &launch);
            is_split = is_split_soon(tm, launch);
        }
        EXPECT(is_split && pacing.indices_run > 0 && pacing.indices_run < INDICES);
    }
}
