/* Waits among the runs of a recorded graph, once those are no longer its first. */
#include "conformance/support.h"

#include <sched.h>

enum { TASKS = 16, RUNS = 200 };

/* A chain whose tasks count themselves. Its last is tasks[TASKS - 1]. */
static ce_graph *record_warm_chain(TaskManager *tm, atomic_int *count, HTask *tasks) {
    ce_graph *graph = NULL;
    uint32_t *word = new_words(1);
    ce_begin_graph(tm);
    for (int i = 0; i < TASKS; i++) {
        ce_set_output(tasks[i] = counting_task(tm, count), 0, word, WORD);
        ce_spawn(tasks[i]);
    }
    EXPECT_OK(ce_end_graph(tm, &graph));
    for (int i = 0; i < RUNS; i++)
        ce_spawn_graph(graph);
    EXPECT_OK(ce_wait_all(tm));
    *count = 0;
    return graph;
}

TEST(a_timed_wait_does_not_run_all_the_pending_runs) {
    if (skip_if(ce_get_info(tm).spes > 0, "the waiter leaves tasks to the SPEs"))
        return;
    TaskManager *own = open_manager((ce_options){0});
    atomic_int count = 0;
    HTask tasks[TASKS];
    ce_graph *graph = record_warm_chain(own, &count, tasks);
    for (int i = 0; i < RUNS; i++)
        ce_spawn_graph(graph);
    for (int before = 0; before < TASKS; before = count) {
        if (!EXPECT_ERROR(ce_wait_all_within(own, 0), CE_ERR_TIMEOUT, NULL, "0 seconds") ||
            !EXPECT(count - before <= 1))
            break;
    }
    EXPECT_OK(ce_close(own));
    EXPECT_EQUAL(count, RUNS * TASKS);
}

TEST(a_wait_for_one_failed_task_leaves_the_others_of_its_run_unreported) {
    uint32_t *words = new_words(TASKS), *copy = new_words(1);
    ce_graph *graph = NULL;
    HTask tasks[TASKS];
    ce_begin_graph(tm);
    for (int i = 0; i < TASKS; i++)
        tasks[i] = spawned(i < 3 ? failing_task(tm, words + i, 1, 0) : add_task(tm, words + i, 1, 1));
    EXPECT_OK(ce_end_graph(tm, &graph));
    for (int first = 0; first < 3; first++) {
        EXPECT_OK(ce_spawn_graph(graph));
        EXPECT_OK(ce_spawn_graph(graph));
        EXPECT_OK(ce_wait(tasks[TASKS - 1]));
        EXPECT_ERROR(ce_wait(tasks[first]), CE_ERR_TASK, "fail_at", NULL);
        EXPECT_ERROR(ce_wait(spawned(copy_task(tm, words + (first + 1) % 3, copy, 1))), CE_ERR_TASK,
                     "skipped", "fail_at");
        EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", NULL);
        EXPECT_OK(ce_wait_all(tm));
    }
    ce_free_graph(graph);
}

static int ask_on_request(SchedTask *s, void *rbuf, void *wbuf) {
    atomic_int *started = pointer_param(s);
    for (*started += (int)ce_get_param(s, 1); ce_get_param(s, 1) && !ce_is_cancelled();)
        sched_yield();
    return 0;
}
CE_DEFINE_HOST_TASK(ask_on_request);

TEST(an_index_space_that_hears_of_its_runs_cancellation_fails) {
    if (skip_without_spes(tm, 1))
        return;
    TaskManager *own = open_manager((ce_options){.workers = 1});
    atomic_int started = 0;
    ce_graph *graph = NULL;
    ce_begin_graph(own);
    HTask t = task_with_pointer(own, CE_TASK(ask_on_request), &started);
    ce_iterate(t, 2, 1, 1);
    EXPECT_OK(ce_end_graph(own, &graph));
    for (int i = 0; i < RUNS; i++)
        ce_spawn_graph(graph);
    EXPECT_OK(ce_wait_all(own));
    ce_set_param(t, 1, 1);
    ce_spawn_graph(graph);
    EXPECT(await_count(&started, 1));
    EXPECT_OK(ce_cancel_all(own));
    EXPECT_ERROR(ce_wait(t), CE_ERR_CANCELLED, NULL, "cancelled");
    ce_close(own);
}

TEST(a_wait_covers_the_last_run_of_a_freed_graph) {
    atomic_int count = 0;
    HTask tasks[TASKS];
    ce_graph *graph = record_warm_chain(tm, &count, tasks);
    for (int i = 0; i < RUNS; i++)
        ce_spawn_graph(graph);
    ce_free_graph(graph);
    EXPECT_OK(ce_wait(tasks[TASKS - 1]));
    EXPECT_EQUAL(count, RUNS * TASKS);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_OK(ce_wait(tasks[0]));
}

static void *begin_and_end_thread(void *tm) {
    EXPECT_OK(ce_begin_graph(tm));
    return NULL;
}

static void *count_once(void *tm) {
    atomic_int count = 0;
    EXPECT_OK(ce_wait(spawned(counting_task(tm, &count))));
    EXPECT_EQUAL(count, 1);
    return NULL;
}

TEST(a_recording_that_a_thread_leaves_is_reported_and_is_not_the_next_threads) {
    TaskManager *own = open_manager((ce_options){0});
    run_in_thread(begin_and_end_thread, own);
    run_in_thread(count_once, own);
    EXPECT_ERROR(ce_close(own), CE_ERR_USAGE, "ce_begin_graph", "ce_end_graph");
}
