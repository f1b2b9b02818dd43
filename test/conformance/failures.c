/* Bodies that fail, and graphs that cannot finish. */
#include "support.h"

static void expect_failure_of_fail_at(Site site, ce_status status) {
    expect_status(site, status, CE_ERR_TASK, "fail_at", NULL);
}

#define EXPECT_FAILURE(call) expect_failure_of_fail_at(SITE(#call), call)

TEST(failing_body_is_reported_once_with_its_name_and_code) {
    HTask t = failing_task(tm, new_words(1), 1, 0);
    EXPECT_OK(ce_spawn(t));
    EXPECT_ERROR(ce_wait(t), CE_ERR_TASK, "fail_at", "42");
    EXPECT_OK(ce_wait_all(tm));
}

TEST(one_failing_index_fails_the_task) {
    enum { COUNT = 100003 };
    const int64_t culprits[] = {0, COUNT / 2, COUNT - 1};
    for (size_t i = 0; i < COUNT_OF(culprits); i++) {
        EXPECT_OK(ce_iterate(failing_task(tm, new_words(1), 1, culprits[i]), COUNT, 1, 1));
        EXPECT_FAILURE(ce_wait_all(tm));
    }
    ce_iterate(failing_task(tm, new_words(1), 1, COUNT), COUNT, 1, 1);
    EXPECT_OK(ce_wait_all(tm));
}

TEST(failing_arm_of_a_diamond_skips_the_join_and_spares_the_other_arm) {
    uint32_t arms[2] = {0}, joined[2] = {7, 7}, further[2] = {8, 8};
    ce_spawn(fill_task(tm, arms, 2, 1));
    ce_spawn(failing_task(tm, arms, 1, 0));
    ce_spawn(add_task(tm, arms + 1, 1, 1));
    ce_spawn(copy_task(tm, arms, joined, 2));
    HTask last = spawned(copy_task(tm, joined, further, 2));
    EXPECT_FAILURE(ce_wait(last));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(arms[1], 2);
    EXPECT_RAMP(joined, 2, 7, 0);
    EXPECT_RAMP(further, 2, 8, 0);
}

TEST(skipped_task_does_not_lose_what_was_written_before_it) {
    uint32_t *words = new_words(WORDS);
    ce_spawn(fill_task(tm, words, WORDS, 1));
    HTask skipped = after(fill_task(tm, words, WORDS, 2), spawned(failing_task(tm, new_words(1), 1, 0)));
    ce_overwrite(skipped, 0);
    ce_spawn(skipped);
    EXPECT_FAILURE(ce_wait_all(tm));
    EXPECT_RAMP(words, WORDS, 1, 0);
}

/* Lets earlier tasks end, and their slots be reused, without a wait that covers them. */
static void pass_time(TaskManager *tm) {
    uint32_t *word = new_words(1);
    for (int i = 0; i < 100; i++)
        EXPECT_OK(ce_wait(spawned(add_task(tm, word, 1, 1))));
}

TEST(late_dependants_are_skipped_until_the_failure_is_reported) {
    uint32_t word = 0, copy = 7;
    atomic_int runs = 0;
    HTask failed = spawned(failing_task(tm, &word, 1, 0));
    pass_time(tm);
    HTask skipped = spawned(affine_task(tm, &word, &copy, 1, 0, 1));
    ce_spawn(after(counting_task(tm, &runs), failed));
    pass_time(tm);
    ce_spawn(after(counting_task(tm, &runs), skipped));
    EXPECT_FAILURE(ce_wait_all(tm));
    EXPECT_EQUAL(copy, 7);
    EXPECT_EQUAL(runs, 0);

    ce_spawn(affine_task(tm, &word, &copy, 1, 0, 1));
    ce_spawn(after(counting_task(tm, &runs), failed));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(copy, 1);
    EXPECT_EQUAL(runs, 1);
}

/* A spawner that looked through all the skipped tasks for each one that it helped would seem to hang. */
TEST(long_chain_behind_a_failure_is_skipped_in_linear_time) {
    enum { LINKS = 200000 };
    TaskManager *own = open_manager((ce_options){.window = 64});
    atomic_int runs = 0;
    HTask latest = spawned(placed(failing_task(own, new_words(1), 1, 0), CE_PPE));
    for (int i = 0; i < LINKS; i++)
        latest = spawned(placed(after(counting_task(own, &runs), latest), CE_PPE));
    EXPECT_FAILURE(ce_close(own));
    EXPECT_EQUAL(runs, 0);
}

TEST(late_wait_still_reports_the_failure) {
    HTask failed = spawned(failing_task(tm, new_words(1), 1, 0));
    pass_time(tm);
    EXPECT_FAILURE(ce_wait(failed));
}

static int give_up(SchedTask *s, void *rbuf, void *wbuf) {
    (void)s, (void)rbuf, (void)wbuf;
    return -1;
}
CE_DEFINE_HOST_TASK(give_up);

TEST(wait_for_one_failure_leaves_another_to_be_reported) {
    HTask first = spawned(failing_task(tm, new_words(1), 1, 0));
    ce_spawn(ce_create_task(tm, CE_TASK(give_up)));
    EXPECT_FAILURE(ce_wait(first));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "give_up", NULL);
}

TEST(wait_for_all_names_each_of_two_failures) {
    ce_spawn(failing_task(tm, new_words(1), 1, 0));
    ce_spawn(ce_create_task(tm, CE_TASK(give_up)));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "give_up", "fail_at");
}

TEST(close_finishes_the_work_and_reports_an_unseen_failure) {
    TaskManager *own = open_manager((ce_options){0});
    uint32_t word = 0;
    ce_spawn(ce_create_task(own, CE_TASK(give_up)));
    for (int i = 0; i < 100; i++)
        ce_spawn(add_task(own, &word, 1, 1));
    EXPECT_ERROR(ce_close(own), CE_ERR_TASK, "give_up", NULL);
    EXPECT_EQUAL(word, 100);
}

static void expect_usable(TaskManager *tm, uint32_t *word) {
    EXPECT_OK(ce_wait(spawned(fill_task(tm, word, 1, 77))));
    EXPECT_EQUAL(*word, 77);
}

TEST(cycle_of_explicit_edges_is_named) {
    char journal[3] = "";
    uint32_t word = 0, bystander = 0;
    HTask one = note_task(tm, journal, 'a'), other = fill_task(tm, &word, 1, 1);
    ce_spawn(after(one, other));
    ce_spawn(after(other, one));
    ce_spawn(fill_task(tm, &bystander, 1, 5));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_DEADLOCK, "note", "cycle");
    EXPECT_CONTAINS(ce_error(tm), "fill");
    EXPECT_TEXT(journal, "");
    EXPECT_EQUAL(bystander, 5);
    expect_usable(tm, &word);
}

TEST(edge_against_an_inferred_dependency_is_a_cycle) {
    uint32_t word = 0;
    HTask later = add_task(tm, &word, 1, 1);
    ce_spawn(after(fill_task(tm, &word, 1, 1), later));
    EXPECT_ERROR(ce_wait(spawned(later)), CE_ERR_DEADLOCK, "affine", "cycle");
    expect_usable(tm, &word);
}

/* The mistake may be caught at the edge or at the wait. */
TEST(edge_from_a_task_to_itself_is_an_error) {
    uint32_t word = 0;
    HTask t = fill_task(tm, &word, 1, 1);
    ce_status status = ce_wait(spawned(after(t, t)));
    EXPECT(status == CE_ERR_USAGE || status == CE_ERR_DEADLOCK);
    EXPECT_CONTAINS(ce_error(tm), "fill");
    EXPECT_EQUAL(word, 0);
}

TEST(wait_for_a_task_that_is_never_spawned_is_named) {
    uint32_t word = 0;
    EXPECT_ERROR(ce_wait(add_task(tm, &word, 1, 1)), CE_ERR_DEADLOCK, "affine", "spawned");
    expect_usable(tm, &word);
}

TEST(predecessor_that_is_never_spawned_is_named) {
    uint32_t word = 0;
    ce_spawn(after(fill_task(tm, &word, 1, 1), note_task(tm, test_memory(2), 'a')));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_DEADLOCK, "note", "spawned");
    EXPECT_EQUAL(word, 0);
    expect_usable(tm, &word);
}

TEST(close_ends_even_when_a_task_can_never_run) {
    TaskManager *own = open_manager((ce_options){0});
    atomic_int runs = 0;
    ce_spawn(after(counting_task(own, &runs), ce_create_task(own, CE_TASK(give_up))));
    EXPECT_ERROR(ce_close(own), CE_ERR_DEADLOCK, "give_up", "spawned");
    EXPECT_EQUAL(runs, 0);
}

TEST(unspawned_task_that_nothing_needs_is_no_error) {
    TaskManager *own = open_manager((ce_options){0});
    ce_create_task(own, CE_TASK(give_up));
    EXPECT_OK(ce_wait_all(own));
    EXPECT_OK(ce_close(own));
}

static int await_unspawned_child(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    ce_status *status = pointer_param(s);
    *status = ce_wait(ce_create_task(ce_manager(s), CE_TASK(give_up)));
    return 0;
}
CE_DEFINE_HOST_TASK(await_unspawned_child);

TEST(wait_in_a_task_for_a_child_that_is_never_spawned_returns) {
    ce_status status = CE_OK;
    EXPECT_OK(ce_wait(spawned(task_with_pointer(tm, CE_TASK(await_unspawned_child), &status))));
    EXPECT_EQUAL(status, CE_ERR_DEADLOCK);
}
