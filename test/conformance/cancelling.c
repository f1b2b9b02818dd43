/* Cancelling tasks and forks. */
#include "support.h"

#include <ceria/fork.h>
#include <sched.h>

/* Spawning it lets the tasks behind it go. */
static HTask new_gate(TaskManager *tm) {
    return fill_task(tm, new_words(1), 1, 0);
}

TEST(a_cancelled_task_and_its_dependants_are_skipped) {
    uint32_t *words = new_ramp(WORDS, 0, 1), *others = new_ramp(WORDS, 0, 1);
    HTask gate = new_gate(tm), first = spawned(after(on_gpu(add_task(tm, words, WORDS, 1)), gate));
    HTask second = spawned(on_gpu(add_task(tm, words, WORDS, 10)));
    HTask other = spawned(after(add_task(tm, others, WORDS, 5), gate));
    EXPECT_OK(ce_cancel(first));
    ce_spawn(gate);
    EXPECT_ERROR(ce_wait(second), CE_ERR_CANCELLED, "affine", "was cancelled");
    EXPECT_ERROR(ce_wait(first), CE_ERR_CANCELLED, "affine", "was cancelled");
    EXPECT_OK(ce_wait(other));
    EXPECT_OK(ce_cancel(other));
    EXPECT_OK(ce_wait(other));
    ce_spawn(add_task(tm, words, WORDS, 100));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(words, WORDS, 100, 1);
    EXPECT_RAMP(others, WORDS, 5, 1);
}

TEST(a_task_may_be_cancelled_before_its_spawn) {
    atomic_int runs = 0;
    HTask t = counting_task(tm, &runs);
    EXPECT_OK(ce_cancel(t));
    ce_iterate(t, 100, 1, 1);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_CANCELLED, NULL, "cancelled");
    EXPECT_EQUAL(runs, 0);
    EXPECT_ERROR(ce_cancel((HTask){0}), CE_ERR_USAGE, "ce_cancel", "empty");
    EXPECT_ERROR(ce_cancel_all(NULL), CE_ERR_USAGE, "ce_cancel_all", "NULL");
    EXPECT(!ce_is_cancelled());
}

TEST(cancelling_all_spares_later_tasks_and_hides_no_fault) {
    atomic_int early = 0, late = 0;
    HTask gate = new_gate(tm), failing = failing_task(tm, new_words(1), 1, 0);
    for (int i = 0; i < 5000; i++)
        ce_spawn(after(counting_task(tm, &early), gate));
    EXPECT_OK(ce_cancel_all(tm));
    ce_spawn(counting_task(tm, &late));
    ce_spawn(failing);
    ce_spawn(gate);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", "cancelled");
    EXPECT_EQUAL(early, 0);
    EXPECT_EQUAL(late, 1);
}

TEST(cancelling_races_with_tasks_that_run) {
    enum { LINKS = 60 };
    for (int round = 0; round < 30; round++) {
        uint32_t *words = new_words(WORDS);
        HTask links[LINKS];
        for (int i = 0; i < LINKS; i++)
            links[i] = spawned(on_gpu(add_task(tm, words, WORDS, 1)));
        EXPECT_OK(round % 2 ? ce_cancel_all(tm) : ce_cancel(links[2 * round]));
        ce_status status = ce_wait_all(tm);
        if (status == CE_OK)
            EXPECT_RAMP(words, WORDS, LINKS, 0);
        else
            EXPECT_EQUAL(status, CE_ERR_CANCELLED);
    }
}

typedef struct Search {
    HTask root;
    atomic_int started, visits, late_runs;
    ce_status statuses[3];
} Search;

/* Without an end of its own. */
CE_FORKABLE(int, wander, TaskManager *, Search *, int);

static int wander(TaskManager *tm, Search *search, int height) {
    if (++search->visits == 2000 && tm)
        ce_cancel_all(tm);
    if (height == 0)
        return 1;
    ce_fork_of(wander) left = ce_fork(wander, tm, search, height - 1);
    ce_fork_of(wander) right = ce_fork(wander, tm, search, height - 1);
    return ce_join(wander, right) | ce_join(wander, left);
}

static void stop_and_go_on(TaskManager *tm, void *argument) {
    Search *search = argument;
    wander(tm, search, 60);
    ce_spawn(counting_task(tm, &search->late_runs));
    search->statuses[0] = ce_is_cancelled() ? ce_wait_all(tm) : CE_OK;
    search->statuses[1] = ce_is_cancelled() ? CE_ERR_CANCELLED : ce_wait_all(tm);
    search->visits = 0;
    wander(NULL, search, 9);
}

TEST(a_fork_stops_its_tasks_search_until_a_wait_reports_it) {
    Search search = {0};
    EXPECT_OK(ce_wait(spawned(calling_task(tm, stop_and_go_on, &search))));
    EXPECT_EQUAL(search.statuses[0], CE_ERR_CANCELLED);
    EXPECT_EQUAL(search.statuses[1], CE_OK);
    EXPECT_EQUAL(search.late_runs, 0);
    EXPECT_EQUAL(search.visits, 1023);
}

static void stop_and_return(TaskManager *tm, void *search) {
    wander(tm, search, 60);
}

TEST(a_stop_that_no_wait_has_reported_cancels_the_task) {
    Search search = {0};
    ce_spawn(calling_task(tm, stop_and_return, &search));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_CANCELLED, "call_function", "cancelled");
}

CE_EXTERN_TASK(branch);

/* An endless tree of tasks, in which one cancels the root. */
static int branch(SchedTask *s, void *rbuf, void *wbuf) {
    Search *search = pointer_param(s);
    if (++search->visits == 500)
        search->statuses[0] = ce_cancel(search->root);
    for (int i = 0; i < 2 && ce_get_param(s, 1) < 60; i++) {
        HTask child = task_with_pointer(ce_manager(s), CE_TASK(branch), search);
        ce_set_param(child, 1, ce_get_param(s, 1) + 1);
        ce_iterate(child, 1 + (size_t)i, 1, 1);
    }
    return (int)ce_wait_all(ce_manager(s));
}
CE_DEFINE_HOST_TASK(branch);

static void search_below(TaskManager *tm, void *argument) {
    Search *search = argument;
    search->root = task_with_pointer(tm, CE_TASK(branch), search);
    search->statuses[1] = ce_wait(spawned(search->root));
}

TEST(a_descendant_cancels_the_whole_tree) {
    Search top = {0}, nested = {0};
    search_below(tm, &top);
    ce_spawn(calling_task(tm, search_below, &nested));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT(top.statuses[0] == CE_OK && nested.statuses[0] == CE_OK);
    EXPECT_EQUAL(top.statuses[1], CE_ERR_CANCELLED);
    EXPECT_EQUAL(nested.statuses[1], CE_ERR_CANCELLED);
}

static int ask_until_cancelled(SchedTask *s, void *rbuf, void *wbuf) {
    ((Search *)pointer_param(s))->started++;
    while (!ce_is_cancelled())
        sched_yield();
    return 0;
}
CE_DEFINE_CPU_TASK(ask_until_cancelled);

static void wait_for_an_asker(TaskManager *tm, void *argument) {
    Search *search = argument;
    search->statuses[0] =
        ce_wait(spawned(placed(task_with_pointer(tm, CE_TASK(ask_until_cancelled), search), CE_SPE(0))));
}

static void wander_for_ever(TaskManager *tm, void *search) {
    ((Search *)search)->started++;
    wander(NULL, search, 60);
}

TEST(running_bodies_and_forks_hear_of_it) {
    if (skip_without_spes(tm, 1))
        return;
    for (int kind = 0; kind < 3; kind++) {
        Search search = {0};
        HTask t = kind == 0 ? placed(task_with_pointer(tm, CE_TASK(ask_until_cancelled), &search), CE_SPE(0))
                            : calling_task(tm, kind == 1 ? wait_for_an_asker : wander_for_ever, &search);
        ce_spawn(t);
        EXPECT(await_count(&search.started, 1));
        EXPECT_ERROR(ce_wait_within(t, 0.002), CE_ERR_TIMEOUT, NULL, "0.002 seconds");
        EXPECT_OK(ce_cancel(t));
        EXPECT_ERROR(ce_wait(t), CE_ERR_CANCELLED, NULL, "cancelled");
        EXPECT_EQUAL(search.statuses[0], kind == 1 ? CE_ERR_CANCELLED : CE_OK);
    }
    EXPECT_OK(ce_wait_all(tm));
}

static void cancel_children_on_a_device(TaskManager *tm, void *words) {
    HTask gate = fill_task(tm, (uint32_t *)words + 1, 1, 0);
    ce_spawn(after(on_gpu(add_task(tm, words, 1, 1)), gate));
    ce_cancel_all(tm);
    ce_spawn(gate);
}

TEST(a_task_cancels_its_pending_children_wherever_they_run) {
    uint32_t *words = new_words(2);
    EXPECT_ERROR(ce_wait(spawned(calling_task(tm, cancel_children_on_a_device, words))), CE_ERR_CANCELLED,
                 NULL, NULL);
    EXPECT_EQUAL(words[0], 0);
}

static void wander_on_request(TaskManager *tm, void *argument) {
    Search *search = argument;
    search->late_runs += !ce_is_cancelled();
    if (search->started == 0)
        wander_for_ever(tm, search);
}

TEST(cancelling_all_reaches_the_runs_of_a_recorded_graph) {
    enum { LINKS = 100 };
    if (skip_without_spes(tm, 1))
        return;
    Search search = {0};
    ce_graph *graph = NULL;
    HTask last = {0};
    EXPECT_OK(ce_begin_graph(tm));
    for (int i = 0; i < LINKS; i++) {
        last = calling_task(tm, wander_on_request, &search);
        ce_set_output(last, 0, &search.root, sizeof search.root);
        ce_spawn(last);
    }
    EXPECT_OK(ce_end_graph(tm, &graph));
    EXPECT_OK(ce_spawn_graph(graph));
    EXPECT_OK(ce_spawn_graph(graph));
    EXPECT(await_count(&search.started, 1));
    EXPECT_ERROR(ce_cancel(last), CE_ERR_USAGE, "call_function", "recorded");
    EXPECT_OK(ce_cancel_all(tm));
    EXPECT_ERROR(ce_wait(last), CE_ERR_CANCELLED, NULL, "cancelled");
    EXPECT_EQUAL(search.late_runs, 1);
    EXPECT_OK(ce_spawn_graph(graph));
    ce_status status =
        ce_wait_all(tm); /* the first wait may not have covered every part of the cancellation */
    EXPECT(status == CE_OK || status == CE_ERR_CANCELLED);
    EXPECT_EQUAL(search.late_runs, 1 + LINKS);
    ce_free_graph(graph);
}
