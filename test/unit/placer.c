/* The choice between the CPU workers, which are executor 0, and GPUs. */
#include "rig.h"

enum { CPU, GPU, OTHER_GPU };
enum { INDICES = 1600, SHORT_NS = 100000, LONG_NS = 16000000 };

/* A bit for each executor that may get it. */
static unsigned candidates_for(struct rig *rig, const ce_definition *definition, int place) {
    struct ce_task *task = rig_task(rig, definition, place);
    if (rig_admit(rig, task) != CE_OK)
        return 0;
    return task->job.seat == UNSEATED ? placement_of(&rig->placer, task)->candidates : 1U << CPU;
}

TEST(candidates_are_the_executors_that_fit_best) {
    struct rig rig;
    rig_open(&rig, 2);
    EXPECT_EQUAL(candidates_for(&rig, &portable_task, CE_ANY), 1 << CPU | 1 << GPU | 1 << OTHER_GPU);
    EXPECT_EQUAL(candidates_for(&rig, &portable_task, CE_GPU_ANY), 1 << GPU | 1 << OTHER_GPU);
    EXPECT_EQUAL(candidates_for(&rig, &portable_task, CE_GPU(1)), 1 << OTHER_GPU);
    EXPECT_EQUAL(candidates_for(&rig, &portable_task, CE_SPE(1)), 1 << CPU);
    EXPECT_EQUAL(candidates_for(&rig, &gpu_task, CE_ANY), 1 << GPU | 1 << OTHER_GPU);
    EXPECT_EQUAL(candidates_for(&rig, &cpu_task, CE_ANY), 1 << CPU);
    EXPECT_EQUAL(candidates_for(&rig, &cpu_task, CE_GPU_ANY), 1 << CPU);
    rig.spawner.own_seat = SEAT_FIRST_SPE;
    EXPECT_EQUAL(candidates_for(&rig, &portable_task, CE_ANY), 1 << CPU);
    rig_close(&rig);
}

TEST(task_that_fits_nowhere_is_refused_with_the_cause) {
    struct rig rig;
    rig_open(&rig, 1);
    EXPECT_ERROR(rig_admit(&rig, rig_task(&rig, &portable_task, CE_GPU(1))), CE_ERR_USAGE, "CE_GPU(1)", NULL);
    EXPECT_ERROR(rig_admit(&rig, rig_task(&rig, &cpu_task, CE_SPE(SPES))), CE_ERR_USAGE, "CE_SPE(2)", NULL);
    EXPECT_ERROR(rig_admit(&rig, rig_task(&rig, &cpu_task, CE_GPU(0))), CE_ERR_USAGE, "CPU task", NULL);
    EXPECT_ERROR(rig_admit(&rig, rig_task(&rig, &gpu_task, CE_PPE)), CE_ERR_USAGE, "needs a GPU", NULL);
    struct ce_task *wide = rig_launch(&rig, 1);
    wide->details->options.geometry.items[0] = 257;
    EXPECT_ERROR(rig_admit(&rig, wide), CE_ERR_USAGE, "257 items", "256");
    rig_close(&rig);
}

/* Returns the executor that it went to. */
static int start(struct rig *rig, struct ce_task *task) {
    EXPECT_OK(rig_admit(rig, task));
    bool is_seated = placer_submit(&rig->placer, task);
    int number = placement_of(&rig->placer, task)->executor->number;
    EXPECT_EQUAL(is_seated, number == CPU);
    return number;
}

/* Runs a launch that cannot be split, which takes `ns` on each executor. */
static int run_whole(struct rig *rig, const int64_t *ns) {
    struct ce_task *task = rig_launch(rig, INDICES);
    task->details->options.is_sliced = false;
    int number = start(rig, task);
    EXPECT(placer_end_piece(&rig->placer, task, ns[number]));
    return number;
}

/* Counts the runs on the GPU. */
static int run_often(struct rig *rig, int runs, int64_t cpu_ns, int64_t gpu_ns) {
    int on_gpu = 0;
    for (int i = 0; i < runs; i++)
        on_gpu += run_whole(rig, (int64_t[]){cpu_ns, gpu_ns}) == GPU;
    return on_gpu;
}

TEST(both_sides_get_a_trial_and_then_the_quicker_gets_the_work) {
    for (int gpu_wins = 0; gpu_wins <= 1; gpu_wins++) {
        struct rig rig;
        rig_open(&rig, 1);
        int64_t gpu_ns = gpu_wins ? SHORT_NS / 2 : 2 * SHORT_NS;
        EXPECT_EQUAL(run_often(&rig, TRIAL_RUNS, SHORT_NS, gpu_ns), 0);
        EXPECT_EQUAL(run_often(&rig, TRIAL_RUNS, SHORT_NS, gpu_ns), TRIAL_RUNS);
        EXPECT_EQUAL(run_often(&rig, 50, SHORT_NS, gpu_ns), gpu_wins ? 50 : 0);
        EXPECT(rig.placer.cpu.backlog_ns == 0 && rig.fakes->executor.backlog_ns == 0);
        rig_close(&rig);
    }
}

TEST(loser_is_tried_again_and_wins_if_it_has_become_quicker) {
    struct rig rig;
    rig_open(&rig, 1);
    EXPECT_EQUAL(run_often(&rig, 100, SHORT_NS, 10 * SHORT_NS), 2);
    run_often(&rig, 11 * TRIAL_RUNS * RETRIAL_FACTOR, SHORT_NS, SHORT_NS / 2);
    EXPECT_EQUAL(run_often(&rig, 50, SHORT_NS, SHORT_NS / 2), 50);
    rig_close(&rig);
}

TEST(gpu_is_not_tried_where_it_cannot_win_or_has_no_room) {
    for (int cause = 0; cause < 3; cause++) {
        struct rig rig;
        rig_open(&rig, 1);
        rig.carriers->latency_ns = cause == 1 ? 2 * SHORT_NS : 0;
        rig.fakes->executor.max_task_bytes = INDICES - (cause == 2);
        EXPECT_EQUAL(run_often(&rig, 50, cause == 0 ? LAUNCH_NS / 2 : SHORT_NS, 1), 0);
        rig_close(&rig);
    }
}

TEST(task_follows_its_bytes_to_one_of_two_gpus) {
    struct rig rig;
    rig_open(&rig, 2);
    for (int i = 0; i < 20; i++) {
        int holder = (int)below(2);
        struct ce_task *task = rig_task(&rig, &gpu_task, CE_ANY);
        rig_declare(&rig, task, INPUTS, (struct range){0, 1000000}, (ce_slice){0});
        rig_put(&rig, holder, (struct range){0, 1000000});
        EXPECT_EQUAL(start(&rig, task), GPU + holder);
        placer_end_piece(&rig.placer, task, SHORT_NS);
    }
    rig_close(&rig);
}

TEST(burst_of_tasks_is_shared_so_that_both_sides_end_together) {
    struct rig rig;
    rig_open(&rig, 1);
    run_often(&rig, 2 * TRIAL_RUNS, 3 * SHORT_NS, SHORT_NS + ROUND_TRIP_NS);
    int on_gpu = 0;
    for (int i = 0; i < 40; i++) {
        struct ce_task *task = rig_launch(&rig, INDICES);
        task->details->options.is_sliced = false;
        on_gpu += start(&rig, task) == GPU;
    }
    EXPECT(on_gpu >= 29 && on_gpu <= 31);
    rig_close(&rig);
}

/* Returns how many indices the GPU got of a launch that was split, or else 0. */
static int64_t run_splittable(struct rig *rig, int64_t split_ns) {
    struct ce_task *task = rig_launch(rig, INDICES);
    start(rig, task);
    bool is_split = placement_of(&rig->placer, task)->is_split;
    EXPECT(!is_split ||
           (!placer_has_fallback(&rig->placer, task) && !placer_end_piece(&rig->placer, task, 0)));
    EXPECT(placer_end_piece(&rig->placer, task, is_split ? split_ns : 0));
    if (!is_split)
        return 0;
    struct piece here = task->details->orders.piece,
                 away = rig->fakes->pieces[(rig->fakes->count - 1) % MOST_SUBMISSIONS];
    EXPECT(here.first == 0 && here.end == away.first && away.end == INDICES);
    return away.end - away.first;
}

TEST(long_launch_is_split_in_proportion_to_the_speeds_if_both_count) {
    const struct {
        int64_t cpu_ns, gpu_ns, gpu_indices;
    } cases[] = {{LONG_NS, LONG_NS, INDICES / 2},
                 {3 * LONG_NS, LONG_NS, INDICES * 3 / 4},
                 {LONG_NS, 3 * LONG_NS, INDICES / 4},
                 {10 * LONG_NS, LONG_NS, 0},
                 {SHORT_NS, SHORT_NS, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig rig;
        rig_open(&rig, 1);
        run_often(&rig, 2 * TRIAL_RUNS, cases[i].cpu_ns, cases[i].gpu_ns);
        set_context("case %zu", i);
        EXPECT_EQUAL(run_splittable(&rig, LONG_NS / 2), cases[i].gpu_indices);
        EXPECT_EQUAL(rig.placer.split_tasks, cases[i].gpu_indices > 0);
        rig_close(&rig);
    }
}

TEST(splitting_stops_if_it_turns_out_slower) {
    for (int pays = 0; pays <= 1; pays++) {
        struct rig rig;
        rig_open(&rig, 1);
        run_often(&rig, 2 * TRIAL_RUNS, LONG_NS, LONG_NS);
        for (int i = 0; i < 10; i++)
            run_splittable(&rig, pays ? LONG_NS / 2 : 2 * LONG_NS);
        EXPECT_EQUAL(rig.placer.split_tasks, pays ? 10 : 2);
        rig_close(&rig);
    }
}

TEST(task_that_a_gpu_refuses_falls_back_and_its_like_stay_away) {
    struct rig rig;
    rig_open(&rig, 1);
    run_often(&rig, TRIAL_RUNS, SHORT_NS, 1);
    struct ce_task *task = rig_launch(&rig, INDICES), *bound = rig_task(&rig, &portable_task, CE_GPU_ANY);
    EXPECT_EQUAL(start(&rig, task), GPU);
    EXPECT(placer_has_fallback(&rig.placer, task) && placer_fall_back(&rig.placer, task));
    EXPECT_EQUAL(task->job.seat, ANY_SEAT);
    EXPECT_EQUAL(rig.fakes->executor.backlog_ns, 0);
    EXPECT_EQUAL(run_often(&rig, 1000, SHORT_NS, 1), 0);
    EXPECT_EQUAL(start(&rig, bound), GPU);
    EXPECT(!placer_has_fallback(&rig.placer, bound));
    rig_close(&rig);
}
