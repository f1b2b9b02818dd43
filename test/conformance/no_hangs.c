/* Programs that are right when their tasks run one by one, and that a careless runtime would hang. */
#include "support.h"

#include <ceria/policy.h>
#include <pthread.h>
#include <time.h>

typedef struct Request {
    TaskManager *tm;
    uint32_t word;
    char journal[8];
    HTask task;
    ce_status status;
} Request;

static void note_post(void *journal) {
    *(char *)journal = 'p';
}

static int have_ppe_note(SchedTask *s, void *rbuf, void *wbuf) {
    return (int)ce_wait(spawned(placed(note_task(ce_manager(s), pointer_param(s), 'c'), CE_PPE)));
}
CE_DEFINE_HOST_TASK(have_ppe_note);

static void *ask_much_of_ppe(void *argument) {
    Request *request = argument;
    HTask t = fill_task(request->tm, &request->word, 1, 7);
    ce_set_post(t, note_post, request->journal);
    t = spawned(after(placed(note_task(request->tm, request->journal, 't'), CE_PPE), spawned(t)));
    t = spawned(after(task_with_pointer(request->tm, CE_TASK(have_ppe_note), request->journal), t));
    t = spawned(
        after(placed(task_with_pointer(request->tm, CE_TASK(have_ppe_note), request->journal), CE_PPE), t));
    request->status = ce_wait(t);
    return NULL;
}

TEST(thread_stands_in_for_an_opener_that_joins_it) {
    Request request = {.tm = tm};
    uint64_t before = ce_get_stats(tm).ppe_tasks;
    run_in_thread(ask_much_of_ppe, &request);
    EXPECT_OK(request.status);
    EXPECT_TEXT(request.journal, "ptcc");
    EXPECT_EQUAL(request.word, 7);
    EXPECT(ce_get_stats(tm).ppe_tasks >= before + 4);
}

static void *open_and_end(void *argument) {
    Request *request = argument;
    request->status = ce_open(&request->tm, &(ce_options){.backend = request->tm ? "spe" : "ppe"});
    return NULL;
}

TEST(thread_stands_in_for_an_opener_that_has_ended) {
    Request request = {.tm = backend_is("spe") ? tm : NULL};
    run_in_thread(open_and_end, &request);
    if (!EXPECT_OK(request.status))
        return;
    ask_much_of_ppe(&request);
    EXPECT_OK(request.status);
    EXPECT_TEXT(request.journal, "ptcc");
    EXPECT_OK(ce_close(request.tm));
}

static void *create_only(void *argument) {
    Request *request = argument;
    request->task = note_task(request->tm, request->journal, 'a');
    return NULL;
}

TEST(edge_from_a_task_that_an_ended_thread_never_spawned_is_named) {
    Request request = {.tm = tm};
    run_in_thread(create_only, &request);
    ce_spawn(after(fill_task(tm, &request.word, 1, 1), request.task));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_DEADLOCK, "note", "never spawned");
    EXPECT_EQUAL(request.word, 0);
}

static void *create_and_spawn_late(void *argument) {
    Request *request = argument;
    HTask late = note_task(request->tm, request->journal, 'a');
    request->task = spawned(after(note_task(request->tm, request->journal, 'b'), late));
    atomic_fetch_add((atomic_int *)&request->word, 1);
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
    ce_spawn(late);
    return NULL;
}

TEST(busy_thread_has_time_to_spawn_what_it_created) {
    Request request = {.tm = tm};
    pthread_t thread;
    if (!EXPECT_EQUAL(pthread_create(&thread, NULL, create_and_spawn_late, &request), 0))
        return;
    if (EXPECT(await_count((atomic_int *)&request.word, 1)))
        EXPECT_OK(ce_wait(request.task));
    pthread_join(thread, NULL);
    EXPECT_TEXT(request.journal, "ab");
}

/* The mutex reports that its thread holds it already, where a plain one would hang. */
typedef struct Shared {
    pthread_mutex_t mutex;
    uint32_t words[4];
    atomic_int relocks;
} Shared;

static int dawdle(SchedTask *s, void *rbuf, void *wbuf) {
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    ++*(uint32_t *)ce_get_output(s, wbuf, 0);
    return 0;
}
CE_DEFINE_HOST_TASK(dawdle);

static int wait_under_lock(SchedTask *s, void *rbuf, void *wbuf) {
    Shared *shared = pointer_param(s);
    if (pthread_mutex_lock(&shared->mutex) != 0)
        return 1;
    for (size_t i = 0; i < 2 * COUNT_OF(shared->words); i++)
        ce_spawn(task_writing(ce_manager(s), CE_TASK(dawdle), &shared->words[i / 2], WORD));
    ce_status status = ce_wait_all(ce_manager(s));
    pthread_mutex_unlock(&shared->mutex);
    return (int)status;
}
CE_DEFINE_HOST_TASK(wait_under_lock);

static void lock_in_post(void *argument) {
    Shared *shared = argument;
    if (pthread_mutex_lock(&shared->mutex) == 0)
        pthread_mutex_unlock(&shared->mutex);
    else
        shared->relocks++;
}

enum { HOLDERS = 12 };

static int spawn_holders(SchedTask *s, void *rbuf, void *wbuf) {
    for (int i = 0; i < HOLDERS; i++)
        ce_spawn(task_with_pointer(ce_manager(s), CE_TASK(wait_under_lock), pointer_param(s)));
    return 0;
}
CE_DEFINE_HOST_TASK(spawn_holders);

static void check_holders(TaskManager *tm) {
    Shared shared = {.mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};
    for (int i = 0; i < HOLDERS; i++) {
        HTask t = task_with_pointer(tm, CE_TASK(wait_under_lock), &shared);
        ce_set_post(t, i % 2 ? lock_in_post : NULL, &shared);
        ce_spawn(placed(t, i % 3 ? CE_ANY : CE_PPE));
    }
    ce_spawn(task_with_pointer(tm, CE_TASK(spawn_holders), &shared));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(shared.relocks, 0);
    EXPECT_RAMP(shared.words, COUNT_OF(shared.words), 4 * HOLDERS, 0);
}

TEST(host_task_may_hold_a_lock_while_it_waits) {
    check_holders(tm);
}

TEST(host_task_may_hold_a_lock_while_it_waits_under_every_policy) {
    for (const char *const *policy = ce_policies() + 1; *policy; policy++) {
        TaskManager *own = open_manager((ce_options){.policy = *policy});
        set_context("policy %s", *policy);
        check_holders(own);
        EXPECT_OK(ce_close(own));
    }
}
