/* Several threads on one manager, and several managers in one process. */
#include "support.h"

#include <pthread.h>

enum { THREADS = 8, ROUNDS = 200 };

typedef struct Submitter {
    TaskManager *tm;
    uint32_t *shared, own, own_after_wait;
    HTask task;
    ce_status status;
} Submitter;

static Submitter *run_submitters(Submitter model, size_t count, void *(*work)(void *submitter)) {
    Submitter *submitters = test_memory(count * sizeof *submitters);
    pthread_t threads[THREADS];
    size_t started = 0;
    for (; started < count; started++) {
        submitters[started] = model;
        if (!EXPECT_EQUAL(pthread_create(&threads[started], NULL, work, &submitters[started]), 0))
            break;
    }
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return submitters;
}

static void *submit(void *argument) {
    Submitter *submitter = argument;
    for (int round = 0; round < ROUNDS; round++) {
        ce_spawn(add_task(submitter->tm, submitter->shared, 1, 1));
        submitter->task = spawned(add_task(submitter->tm, &submitter->own, 1, 1));
    }
    return NULL;
}

TEST(tasks_outlive_the_threads_that_submitted_them) {
    uint32_t shared = 0;
    Submitter *submitters = run_submitters((Submitter){.tm = tm, .shared = &shared}, THREADS, submit);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(shared, THREADS * ROUNDS);
    for (size_t i = 0; i < THREADS; i++)
        EXPECT_EQUAL(submitters[i].own, ROUNDS);
}

static void *submit_and_wait(void *argument) {
    Submitter *submitter = argument;
    submit(submitter);
    submitter->status = ce_wait(submitter->task);
    submitter->own_after_wait = submitter->own;
    if (submitter->status == CE_OK)
        submitter->status = ce_wait_all(submitter->tm);
    return NULL;
}

/* Meanwhile the PPE is in pthread_join, and cannot help. */
TEST(threads_submit_and_wait_at_once) {
    uint32_t shared = 0;
    Submitter *submitters =
        run_submitters((Submitter){.tm = tm, .shared = &shared}, THREADS, submit_and_wait);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(shared, THREADS * ROUNDS);
    for (size_t i = 0; i < THREADS; i++) {
        EXPECT_EQUAL(submitters[i].status, CE_OK);
        EXPECT_EQUAL(submitters[i].own_after_wait, ROUNDS);
    }
}

static void *spawn_given_task(void *argument) {
    Submitter *submitter = argument;
    submitter->status = ce_spawn(submitter->task);
    return NULL;
}

TEST(one_thread_may_spawn_what_another_has_set_up) {
    uint32_t word = 0;
    HTask t = fill_task(tm, &word, 1, 7);
    EXPECT_EQUAL(run_submitters((Submitter){.task = t}, 1, spawn_given_task)->status, CE_OK);
    EXPECT_OK(ce_wait(t));
    EXPECT_EQUAL(word, 7);
}

TEST(each_thread_has_its_own_error_sentence) {
    HTask done = spawned(fill_task(tm, new_words(1), 1, 0));
    ce_spawn(failing_task(tm, new_words(1), 1, 0));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_EQUAL(run_submitters((Submitter){.task = done}, 1, spawn_given_task)->status, CE_ERR_USAGE);
    EXPECT_CONTAINS(ce_error(tm), "fail_at");
}

static TaskManager *open_second_manager(void) {
    TaskManager *other = NULL;
    if (!backend_is("mpi"))
        return open_manager((ce_options){0});
    EXPECT_OK(ce_open(&other, &(ce_options){.backend = "spe"}));
    return other;
}

TEST(two_managers_share_no_tasks_and_no_failures) {
    TaskManager *other = open_second_manager();
    uint32_t ours = 0, theirs = 0;
    for (int round = 0; round < ROUNDS; round++) {
        ce_spawn(add_task(tm, &ours, 1, 1));
        ce_spawn(add_task(other, &theirs, 1, 2));
    }
    ce_spawn(failing_task(other, new_words(1), 1, 0));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_ERROR(ce_close(other), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_OK(ce_wait(spawned(add_task(tm, &theirs, 1, 1))));
    EXPECT_EQUAL(ours, ROUNDS);
    EXPECT_EQUAL(theirs, 2 * ROUNDS + 1);
}

TEST(edge_between_two_managers_is_refused) {
    TaskManager *other = open_second_manager();
    atomic_int runs = 0;
    HTask foreign = spawned(counting_task(other, &runs));
    EXPECT_REFUSED(tm, ce_spawn(after(fill_task(tm, new_words(1), 1, 0), foreign)), "fill", NULL);
    EXPECT_OK(ce_close(other));
}

static int use_own_manager(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    TaskManager *inner = NULL;
    if (ce_open(&inner, &(ce_options){.backend = "ppe"}) != CE_OK)
        return 1;
    ce_spawn(fill_task(inner, ce_get_output(s, wbuf, 0), 1, 7));
    return (int)ce_close(inner);
}
CE_DEFINE_HOST_TASK(use_own_manager);

TEST(host_task_may_open_a_manager_of_its_own) {
    uint32_t word = 0;
    EXPECT_OK(ce_wait(spawned(task_writing(tm, CE_TASK(use_own_manager), &word, WORD))));
    EXPECT_EQUAL(word, 7);
}
