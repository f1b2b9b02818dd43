/* Where tasks run. */
#include "support.h"

#include <pthread.h>

CE_EXTERN_TASK(report_worker);

static HTask reporting_task(TaskManager *tm, uint32_t *workers, int where) {
    return placed(task_writing(tm, CE_TASK(report_worker), workers, WORDS * WORD), where);
}

/* The worker of each of WORDS indices. */
static const uint32_t *workers_for(TaskManager *tm, int where) {
    uint32_t *workers = new_words(WORDS);
    EXPECT_OK(ce_iterate(reporting_task(tm, workers, where), WORDS, 1, 1));
    EXPECT_OK(ce_wait_all(tm));
    return workers;
}

static bool is_gpu(TaskManager *tm, uint32_t worker) {
    for (int n = 0; n < ce_get_info(tm).gpus; n++)
        if (worker == (uint32_t)CE_GPU(n))
            return true;
    return false;
}

static bool is_spe(TaskManager *tm, uint32_t worker) {
    for (int n = 0; n < ce_get_info(tm).spes; n++)
        if (worker == (uint32_t)CE_SPE(n))
            return true;
    return false;
}

TEST(exact_places_hold_for_every_index) {
    EXPECT_RAMP(workers_for(tm, CE_PPE), WORDS, CE_PPE, 0);
    for (int n = 0; n < ce_get_info(tm).spes; n++)
        EXPECT_RAMP(workers_for(tm, CE_SPE(n)), WORDS, (uint32_t)CE_SPE(n), 0);
    for (int n = 0; n < ce_get_info(tm).gpus; n++)
        EXPECT_RAMP(workers_for(tm, CE_GPU(n)), WORDS, (uint32_t)CE_GPU(n), 0);
}

/* A worker likes to run the successor that it has just released, which it must not do here. */
TEST(exact_places_hold_along_a_chain) {
    if (skip_without_spes(tm, 1))
        return;
    uint32_t *workers = new_words(WORDS), *expected = new_words(WORDS), link = 0;
    int spes = ce_get_info(tm).spes;
    for (int i = 0; i < WORDS; i++) {
        int where = i % (spes + 1) == spes ? CE_PPE : CE_SPE(i % (spes + 1));
        expected[i] = (uint32_t)where;
        HTask t = task_writing(tm, CE_TASK(report_worker), workers + i, WORD);
        ce_set_output(t, 1, &link, WORD);
        ce_spawn(placed(t, where));
    }
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(workers, expected, WORDS * WORD);
}

TEST(any_spe_holds_where_there_are_spes) {
    const uint32_t *workers = workers_for(tm, CE_SPE_ANY);
    size_t on_spes = 0;
    for (size_t i = 0; i < WORDS; i++)
        on_spes += is_spe(tm, workers[i]);
    EXPECT_EQUAL(on_spes, ce_get_info(tm).spes > 0 ? WORDS : 0);
}

TEST(any_gpu_holds_where_there_is_a_gpu) {
    const uint32_t *workers = workers_for(tm, CE_GPU_ANY);
    if (has_gpu(tm)) {
        EXPECT(is_gpu(tm, workers[0]));
        EXPECT_RAMP(workers, WORDS, workers[0], 0);
    } else {
        EXPECT(workers[0] == CE_PPE || is_spe(tm, workers[0]));
    }
}

TEST(missing_place_is_an_error_except_on_ppe) {
    ce_info info = ce_get_info(tm);
    const int missing[] = {CE_SPE(info.spes), CE_GPU(info.gpus)};
    const char *const kinds[] = {"SPE", "GPU"};
    for (size_t i = 0; i < COUNT_OF(missing); i++) {
        if (backend_is("ppe"))
            EXPECT_RAMP(workers_for(tm, missing[i]), WORDS, CE_PPE, 0);
        else
            EXPECT_REFUSED(tm, ce_spawn(reporting_task(tm, new_words(WORDS), missing[i])), "report_worker",
                           kinds[i]);
    }
}

TEST(host_task_is_refused_an_exact_gpu) {
    if (skip_without_gpu(tm))
        return;
    EXPECT_REFUSED(tm, ce_spawn(placed(note_task(tm, test_memory(2), 'a'), CE_GPU(0))), "note", NULL);
}

typedef struct Whereabouts {
    pthread_t thread;
    const void *input, *output;
} Whereabouts;

static int locate(SchedTask *s, void *rbuf, void *wbuf) {
    Whereabouts *seen = pointer_param(s);
    *seen = (Whereabouts){pthread_self(), ce_get_input(s, rbuf, 0), ce_get_output(s, wbuf, 0)};
    return 0;
}
CE_DEFINE_HOST_TASK(locate);

static Whereabouts whereabouts_on(TaskManager *tm, int where) {
    Whereabouts seen = {0};
    uint32_t in = 0, out = 0;
    HTask t = task_with_pointer(tm, CE_TASK(locate), &seen);
    ce_set_input(t, 0, &in, WORD);
    ce_set_output(t, 0, &out, WORD);
    EXPECT_OK(ce_wait(spawned(placed(t, where))));
    EXPECT(seen.input == &in && seen.output == &out);
    return seen;
}

TEST(host_task_gets_host_pointers_even_when_it_prefers_a_gpu) {
    whereabouts_on(tm, CE_ANY);
    whereabouts_on(tm, CE_GPU_ANY);
}

TEST(ppe_is_the_opening_thread_and_an_spe_is_another) {
    EXPECT(pthread_equal(whereabouts_on(tm, CE_PPE).thread, pthread_self()));
    bool spe_is_this_thread = pthread_equal(whereabouts_on(tm, CE_SPE_ANY).thread, pthread_self());
    EXPECT_EQUAL(spe_is_this_thread, ce_get_info(tm).spes == 0);
}

TEST(statistics_count_each_task_once_where_it_ran) {
    ce_info info = ce_get_info(tm);
    ce_stats before = ce_get_stats(tm);
    workers_for(tm, CE_PPE);
    for (int i = 0; i < 3; i++)
        workers_for(tm, info.gpus ? CE_GPU_ANY : CE_SPE_ANY);
    ce_stats now = ce_get_stats(tm);
    EXPECT_EQUAL(now.ppe_tasks - before.ppe_tasks, info.gpus || info.spes ? 1 : 4);
    EXPECT_EQUAL(now.spe_tasks + now.remote_tasks - before.spe_tasks - before.remote_tasks,
                 info.spes && !info.gpus ? 3 : 0);
    EXPECT_EQUAL(now.gpu_tasks - before.gpu_tasks, info.gpus ? 3 : 0);
}
