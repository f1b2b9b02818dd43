/* When tasks start: without a wait, in parallel, and as the window of pending tasks fills. */
#include "support.h"

#include <sched.h>

TEST(every_spe_takes_a_blocking_task_with_no_wait) {
    if (skip_without_spes(tm, 1))
        return;
    int spes = ce_get_info(tm).spes;
    for (int round = 0; round < 20; round++) {
        atomic_int arrivals = 0;
        for (int i = 0; i < spes; i++)
            ce_spawn(meeting_task(tm, &arrivals, spes));
        bool all_arrived = EXPECT(await_count(&arrivals, spes));
        if (!EXPECT_OK(ce_wait_all(tm)) || !all_arrived)
            return;
    }
}

TEST(successors_released_together_spread_over_the_spes) {
    if (skip_without_spes(tm, 2))
        return;
    int spes = ce_get_info(tm).spes;
    atomic_int arrivals = 0;
    HTask source = fill_task(tm, new_words(1), 1, 0);
    for (int i = 0; i < spes; i++)
        ce_spawn(after(meeting_task(tm, &arrivals, spes), source));
    ce_spawn(source);
    EXPECT(await_count(&arrivals, spes));
    EXPECT_OK(ce_wait_all(tm));
}

TEST(chain_on_spes_runs_to_its_end_with_no_wait) {
    if (skip_without_spes(tm, 1))
        return;
    atomic_int runs = 0;
    HTask link = spawned(counting_task(tm, &runs));
    for (int i = 1; i < WORDS; i++)
        link = spawned(after(placed(counting_task(tm, &runs), CE_SPE(i % ce_get_info(tm).spes)), link));
    EXPECT(await_count(&runs, WORDS));
    EXPECT_OK(ce_wait_all(tm));
}

/* The statistics are the only sign of a GPU task that the host may look at before a wait. */
TEST(gpu_task_starts_with_no_wait) {
    if (skip_without_gpu(tm))
        return;
    uint64_t before = ce_get_stats(tm).gpu_tasks;
    ce_spawn(on_gpu(fill_task(tm, new_words(1), 1, 1)));
    while (ce_get_stats(tm).gpu_tasks == before)
        sched_yield();
    EXPECT_OK(ce_wait_all(tm));
}

TEST(two_indices_that_wait_for_each_other_get_two_threads) {
    if (skip_without_spes(tm, 2))
        return;
    const size_t shapes[][3] = {{2, 1, 1}, {1, 2, 1}, {1, 1, 2}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        atomic_int arrivals = 0;
        ce_iterate(meeting_task(tm, &arrivals, 2), shapes[i][0], shapes[i][1], shapes[i][2]);
        EXPECT_OK(ce_wait_all(tm));
        EXPECT_EQUAL(arrivals, 2);
    }
}

/* The blocker is running before the wait starts, so the waiter cannot be the one to pick it up. */
TEST(wait_returns_while_an_unrelated_task_blocks) {
    if (skip_without_spes(tm, 2))
        return;
    atomic_int arrivals = 0;
    uint32_t word = 0;
    ce_spawn(meeting_task(tm, &arrivals, 2));
    EXPECT(await_count(&arrivals, 1));
    EXPECT_OK(ce_wait(spawned(fill_task(tm, &word, 1, 7))));
    EXPECT_EQUAL(word, 7);
    arrivals++;
    EXPECT_OK(ce_wait_all(tm));
}

/* Here the blocker is still queued, and a waiter that helped with it would never return. */
TEST(waiter_does_not_pick_up_an_unrelated_task_that_blocks) {
    if (skip_without_spes(tm, 2))
        return;
    for (int round = 0; round < 50; round++) {
        atomic_int arrivals = 0;
        ce_spawn(meeting_task(tm, &arrivals, 2));
        EXPECT_OK(ce_wait(spawned(fill_task(tm, new_words(1), 1, 7))));
        arrivals++;
        if (!EXPECT_OK(ce_wait_all(tm)))
            return;
    }
}

TEST(no_wake_up_is_lost_between_spawn_and_wait) {
    uint32_t word = 0;
    for (int round = 0; round < WORDS; round++)
        if (!EXPECT_OK(ce_wait(spawned(placed(add_task(tm, &word, 1, 1), round % 2 ? CE_SPE_ANY : CE_ANY)))))
            return;
    EXPECT_EQUAL(word, WORDS);
}

enum { WINDOW = 64 };

TEST(spawning_runs_no_body_until_the_window_is_full) {
    TaskManager *narrow = open_manager((ce_options){.window = WINDOW});
    atomic_int runs = 0;
    EXPECT_EQUAL(ce_get_info(narrow).window, WINDOW);
    for (int i = 0; i < WINDOW - 1; i++)
        ce_spawn(placed(counting_task(narrow, &runs), CE_PPE));
    EXPECT_EQUAL(runs, 0);
    EXPECT_OK(ce_close(narrow));
    EXPECT_EQUAL(runs, WINDOW - 1);
}

static void count_post(void *argument) {
    atomic_fetch_add((atomic_int *)argument, 1);
}

/* A task counts as done once its post has run, or else its body. */
static void check_backlog(int where, bool with_posts, int limit) {
    TaskManager *narrow = open_manager((ce_options){.window = WINDOW});
    atomic_int runs = 0, posts = 0;
    int most_pending = 0;
    for (int count = 1; count <= 50 * WINDOW; count++) {
        HTask t = placed(counting_task(narrow, &runs), where);
        if (with_posts)
            ce_set_post(t, count_post, &posts);
        ce_spawn(t);
        int pending = count - (with_posts ? posts : runs);
        most_pending = pending > most_pending ? pending : most_pending;
    }
    set_context("%d pending at most", most_pending);
    EXPECT(most_pending <= limit);
    EXPECT_OK(ce_close(narrow));
}

/* The window may grow while the system keeps the workers off the CPU, hence the margin. */
TEST(full_window_bounds_the_pending_tasks) {
    check_backlog(CE_ANY, false, 8 * WINDOW);
    check_backlog(CE_ANY, true, 8 * WINDOW);
}

TEST(spawner_helps_with_ppe_tasks_and_posts) {
    check_backlog(CE_PPE, false, WINDOW + 1);
    check_backlog(CE_PPE, true, WINDOW + 1);
}

TEST(window_grows_when_nothing_can_run) {
    TaskManager *narrow = open_manager((ce_options){.window = WINDOW});
    atomic_int runs = 0;
    HTask gate = counting_task(narrow, &runs);
    for (int i = 0; i < 10 * WINDOW; i++)
        EXPECT_OK(ce_spawn(after(counting_task(narrow, &runs), gate)));
    EXPECT_EQUAL(runs, 0);
    ce_spawn(gate);
    EXPECT_OK(ce_close(narrow));
    EXPECT_EQUAL(runs, 10 * WINDOW + 1);
}
