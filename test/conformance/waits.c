/* Waits with a time limit, and the order in which a wait's tasks run. */
#include "support.h"

#include <ceria/policy.h>
#include <math.h>

TEST(a_wait_gives_up_at_its_limit_and_may_be_repeated) {
    uint32_t *words = new_ramp(WORDS, 0, 1);
    HTask gate = fill_task(tm, new_words(1), 1, 0),
          t = spawned(after(on_gpu(add_task(tm, words, WORDS, 3)), gate));
    EXPECT_ERROR(ce_wait_within(t, 0), CE_ERR_TIMEOUT, "affine", "0 seconds");
    EXPECT_ERROR(ce_wait_all_within(tm, 0.003), CE_ERR_TIMEOUT, NULL, "0.003 seconds");
    EXPECT_ERROR(ce_wait_within(t, -1), CE_ERR_USAGE, "ce_wait_within", "-1");
    EXPECT_ERROR(ce_wait_all_within(tm, NAN), CE_ERR_USAGE, "ce_wait_all_within", "nan");
    ce_spawn(gate);
    EXPECT_OK(ce_wait_within(t, INFINITY));
    EXPECT_RAMP(words, WORDS, 3, 1);
    EXPECT_OK(ce_wait_within(t, 0));
    ce_spawn(failing_task(tm, words, 1, 0));
    EXPECT_ERROR(ce_wait_all_within(tm, 1000), CE_ERR_TASK, "fail_at", NULL);
}

static void poll_a_chain(TaskManager *tm, void *words) {
    for (int i = 0; i < 20; i++)
        ce_spawn(add_task(tm, words, WORDS, 1));
    while (ce_wait_all_within(tm, 0) == CE_ERR_TIMEOUT) {
    }
}

TEST(polling_makes_progress_even_if_every_worker_polls) {
    enum { POLLERS = 9 };
    uint32_t *words = new_words(POLLERS * WORDS);
    for (size_t i = 1; i < POLLERS; i++)
        ce_spawn(calling_task(tm, poll_a_chain, words + i * WORDS));
    poll_a_chain(tm, words);
    EXPECT_RAMP(words, POLLERS * WORDS, 20, 0);
}

enum { TASKS = 100, AWAITED = 50, PREDECESSOR = 30 };

typedef struct Race {
    atomic_int arrivals, starts;
    struct Runner {
        struct Race *race;
        int place;
    } runners[TASKS];
} Race;

static void note_place(TaskManager *tm, void *argument) {
    struct Runner *runner = argument;
    runner->place = runner->race->starts++;
}

/* Returns the task to wait for. */
static HTask spawn_runners(TaskManager *tm, Race *race) {
    HTask tasks[TASKS];
    for (int i = 0; i < TASKS; i++) {
        race->runners[i].race = race;
        tasks[i] = calling_task(tm, note_place, &race->runners[i]);
        ce_spawn(i == AWAITED ? after(tasks[i], tasks[PREDECESSOR]) : tasks[i]);
    }
    return tasks[AWAITED];
}

static void wait_for_one_runner(TaskManager *tm, void *race) {
    if (ce_wait(spawn_runners(tm, race)) != CE_OK)
        ((Race *)race)->starts = -TASKS;
}

static void *give_up_soon(void *awaited) {
    return ce_wait_within(*(HTask *)awaited, 0.01) == CE_ERR_TIMEOUT ? awaited : NULL;
}

/* The one worker is held until the wait has looked at the tasks. */
TEST(a_wait_brings_its_tasks_predecessors_forward_under_every_policy) {
    for (int i = -1; i < 0 || ce_policies()[i]; i++) {
        bool is_by_guest = i < 0;
        const char *policy = ce_policies()[is_by_guest ? 0 : i];
        set_context("%s, by a guest: %d", policy, is_by_guest);
        TaskManager *own = open_manager((ce_options){.policy = policy, .workers = 1});
        Race top = {0}, nested = {0};
        if (ce_get_info(own).spes > 0) {
            ce_spawn(placed(meeting_task(own, &top.arrivals, 2), CE_SPE(0)));
            EXPECT(await_count(&top.arrivals, 1));
            HTask awaited = spawn_runners(own, &top);
            if (is_by_guest)
                run_in_thread(give_up_soon, &awaited);
            else
                EXPECT(give_up_soon(&awaited));
            top.arrivals++;
            EXPECT(await_count(&top.starts, TASKS));
        } else {
            wait_for_one_runner(own, &top);
        }
        EXPECT_OK(ce_wait_all(own));
        ce_spawn(calling_task(own, wait_for_one_runner, &nested));
        EXPECT(ce_get_info(own).spes == 0 || await_count(&nested.starts, TASKS));
        EXPECT_OK(ce_close(own));
        EXPECT(top.starts == TASKS && nested.starts == TASKS);
        EXPECT_EQUAL(top.runners[PREDECESSOR].place, 0);
        EXPECT_EQUAL(top.runners[AWAITED].place, 1);
        EXPECT_EQUAL(nested.runners[PREDECESSOR].place, 0);
        EXPECT_EQUAL(nested.runners[AWAITED].place, 1);
    }
}
