/* A failure reaches every wait that it concerns, however late, and whichever thread has heard of it before.
 */
#include "support.h"

#include <pthread.h>

/* Fails with its parameter. */
static int return_code(SchedTask *s, void *rbuf, void *wbuf) {
    return (int)ce_get_param(s, 0);
}
CE_DEFINE_HOST_TASK(return_code);

static HTask returning(TaskManager *tm, int code) {
    HTask t = ce_create_task(tm, CE_TASK(return_code));
    ce_set_param(t, 0, code);
    return t;
}

TEST(wait_on_a_failed_or_skipped_task_fails_every_time) {
    uint32_t word = 0;
    HTask fine = spawned(fill_task(tm, &word, 1, 1));
    HTask failed = spawned(failing_task(tm, &word, 1, 0)), skipped = spawned(add_task(tm, &word, 1, 1));
    for (int round = 0; round < 3; round++) {
        EXPECT_ERROR(ce_wait(failed), CE_ERR_TASK, "fail_at", "42");
        EXPECT_ERROR(ce_wait(skipped), CE_ERR_TASK, "'affine' was skipped", "fail_at");
        EXPECT_OK(ce_wait(fine));
        for (int i = 0; i < 300; i++) /* their records come round again */
            ce_spawn(returning(tm, 0));
        EXPECT_OK(ce_wait_all(tm));
    }
}

TEST(outcomes_of_many_tasks_stay_exact) {
    enum { TASKS = 6000, BATCH = 50 };
    HTask *tasks = test_memory(TASKS * sizeof *tasks);
    for (int i = 0; i < TASKS; i++) {
        tasks[i] = spawned(returning(tm, i % 3 ? 0 : i + 1));
        if (i % BATCH == BATCH - 1)
            EXPECT_EQUAL(ce_wait_all(tm), CE_ERR_TASK);
    }
    int wrong = 0;
    for (int i = 0; i < TASKS; i++)
        wrong += ce_wait(tasks[i]) != (i % 3 ? CE_OK : CE_ERR_TASK);
    EXPECT_EQUAL(wrong, 0);
    EXPECT_ERROR(ce_wait(tasks[TASKS - 3]), CE_ERR_TASK, "returned 5998", NULL);
}

TEST(thousands_of_unreported_failures_still_skip_their_dependants) {
    enum { TASKS = 12000 };
    TaskManager *own = open_manager((ce_options){.window = 256});
    uint32_t word = 0, copy = 7, other = 0;
    atomic_int runs = 0;
    ce_spawn(placed(failing_task(own, &word, 1, 0), CE_PPE));
    HTask first = spawned(returning(own, 1));
    for (int i = 0; i < TASKS; i++)
        ce_spawn(returning(own, 2));
    ce_spawn(placed(copy_task(own, &word, &copy, 1), CE_PPE));
    ce_spawn(after(counting_task(own, &runs), first));
    ce_spawn(placed(fill_task(own, &other, 1, 3), CE_PPE));
    /* Which few it names depends on the policy. */
    EXPECT_ERROR(ce_wait_all(own), CE_ERR_TASK, "or more tasks failed", "its body returned");
    EXPECT_EQUAL(copy, 7);
    EXPECT_EQUAL(runs, 0);
    EXPECT_EQUAL(other, 3);
    EXPECT_EQUAL(ce_wait(first), CE_ERR_TASK);
    ce_spawn(after(counting_task(own, &runs), first));
    EXPECT_OK(ce_close(own));
    EXPECT_EQUAL(runs, 1);
}

typedef struct Listener {
    TaskManager *tm;
    HTask task; /* if it is empty, the wait is for all */
    ce_status status;
} Listener;

static void *hear(void *argument) {
    Listener *listener = argument;
    listener->status = listener->task.slot ? ce_wait(listener->task) : ce_wait_all(listener->tm);
    return NULL;
}

static ce_status wait_in_thread(TaskManager *tm, HTask task) {
    Listener listener = {.tm = tm, .task = task};
    run_in_thread(hear, &listener);
    return listener.status;
}

TEST(thread_hears_of_its_failure_after_another_has_waited_for_all) {
    uint32_t word = 0, copy = 7;
    HTask failed = spawned(failing_task(tm, &word, 1, 0));
    EXPECT_EQUAL(wait_in_thread(tm, (HTask){0}), CE_ERR_TASK);
    EXPECT_EQUAL(wait_in_thread(tm, (HTask){0}), CE_OK);
    EXPECT_ERROR(ce_wait(spawned(copy_task(tm, &word, &copy, 1))), CE_ERR_TASK, "skipped", "fail_at");
    EXPECT_EQUAL(copy, 7);
    EXPECT_EQUAL(ce_wait(failed), CE_ERR_TASK);
    EXPECT_OK(ce_wait_all(tm));

    ce_spawn(failing_task(tm, &word, 1, 0));
    EXPECT_EQUAL(wait_in_thread(tm, (HTask){0}), CE_ERR_TASK);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_OK(ce_wait_all(tm));
}

TEST(thread_may_retry_once_another_has_waited_for_its_task) {
    uint32_t word = 0;
    EXPECT_EQUAL(wait_in_thread(tm, spawned(failing_task(tm, &word, 1, 0))), CE_ERR_TASK);
    EXPECT_OK(ce_wait(spawned(fill_task(tm, &word, 1, 5))));
    EXPECT_EQUAL(word, 5);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", NULL);
}

typedef struct Client {
    TaskManager *tm;
    int number, wrong;
} Client;

/* Another client's failure may come too, but its own always does. */
static void *fail_now_and_then(void *argument) {
    Client *client = argument;
    for (int round = 0; round < 300; round++) {
        int code = (round + client->number) % 3 == 0;
        HTask t = spawned(returning(client->tm, code));
        ce_status status = ce_wait_all(client->tm);
        client->wrong += (code && status == CE_OK) + ((ce_wait(t) != CE_OK) != code);
    }
    return NULL;
}

TEST(threads_that_wait_for_all_at_once_each_hear_of_their_own_failures) {
    enum { CLIENTS = 4 };
    Client clients[CLIENTS];
    pthread_t threads[CLIENTS];
    int started = 0;
    for (; started < CLIENTS; started++) {
        clients[started] = (Client){.tm = tm, .number = started};
        if (!EXPECT_EQUAL(pthread_create(&threads[started], NULL, fail_now_and_then, &clients[started]), 0))
            break;
    }
    while (started-- > 0) {
        pthread_join(threads[started], NULL);
        EXPECT_EQUAL(clients[started].wrong, 0);
    }
    EXPECT_OK(ce_wait_all(tm));
}

CE_EXTERN_TASK(sink_and_fail);

static int sink_and_fail(SchedTask *s, void *rbuf, void *wbuf) {
    if (ce_get_param(s, 0) == 0)
        return 4711;
    HTask child = ce_create_task(ce_manager(s), CE_TASK(sink_and_fail));
    ce_set_param(child, 0, ce_get_param(s, 0) - 1);
    return (int)ce_spawn(child);
}
CE_DEFINE_HOST_TASK(sink_and_fail);

TEST(nested_failure_keeps_its_cause_at_any_depth) {
    for (int depth = 1; depth <= 1000; depth *= 10) {
        HTask t = ce_create_task(tm, CE_TASK(sink_and_fail));
        ce_set_param(t, 0, depth);
        EXPECT_ERROR(ce_wait(spawned(t)), CE_ERR_TASK, "sink_and_fail", "returned 4711");
    }
}
