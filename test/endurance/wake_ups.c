/* Threads that sleep whenever they can, and waits that signals interrupt. */
#include "scale.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void delay(size_t ns) {
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < (int64_t)ns);
}

static int count_slowly(SchedTask *s, void *rbuf, void *wbuf) {
    delay((size_t)ce_get_param(s, 1));
    ++*(int *)pointer_param(s);
    return 0;
}
CE_DEFINE_HOST_TASK(count_slowly);

/* Mostly about as long as a thread takes to fall asleep, which is where a wake-up would get lost. */
static size_t draw_delay(uint64_t *random) {
    return draw(random, draw(random, 16) ? 3000 : 50000);
}

static int draw_place(TaskManager *tm, uint64_t *random) {
    size_t spes = (size_t)ce_get_info(tm).spes, choice = draw(random, 4);
    if (choice < 2)
        return choice ? CE_ANY : CE_SPE_ANY;
    return choice == 2 && spes ? CE_SPE((int)draw(random, spes)) : draw(random, 4) ? CE_ANY : CE_PPE;
}

TEST(no_wake_up_is_lost_without_spinning) {
    setenv("CERIA_SPIN_US", "0", 1);
    TaskManager *sleepy = open_manager((ce_options){0});
    unsetenv("CERIA_SPIN_US");
    uint64_t random = first_seed;
    uint32_t on_device = 0;
    int on_host = 0, rounds = scaled(100000), round = 0;
    for (; round < rounds; round++) {
        HTask t;
        if (has_gpu(sleepy) && draw(&random, 16) == 0) {
            t = on_gpu(add_task(sleepy, &on_device, 1, 1));
        } else {
            t = placed(task_with_pointer(sleepy, CE_TASK(count_slowly), &on_host),
                       draw_place(sleepy, &random));
            ce_set_param(t, 1, (int64_t)draw_delay(&random));
        }
        delay(draw_delay(&random));
        ce_spawn(t);
        delay(draw_delay(&random));
        ce_status status = draw(&random, 2) ? ce_wait(t) : ce_wait_all(sleepy);
        if (status != CE_OK || on_host + (int)on_device != round + 1)
            break;
    }
    EXPECT_EQUAL(round, rounds);
    EXPECT_OK(ce_close(sleepy));
}

static pthread_t waiter;
static atomic_int signals_at_waiter;

static void count_signal(int number) {
    atomic_fetch_add(&signals_at_waiter, 1);
}

static void *pester(void *is_done) {
    while (!atomic_load((atomic_bool *)is_done)) {
        pthread_kill(waiter, SIGUSR1);
        usleep(100);
    }
    return NULL;
}

static int await_signals(SchedTask *s, void *rbuf, void *wbuf) {
    *(uint32_t *)ce_get_output(s, wbuf, 0) += await_count(&signals_at_waiter, signals_at_waiter + 20);
    return 0;
}
CE_DEFINE_HOST_TASK(await_signals);

TEST(signals_do_not_end_a_wait) {
    struct sigaction usual, without_restart = {.sa_handler = count_signal};
    sigaction(SIGUSR1, &without_restart, &usual);
    waiter = pthread_self();
    pthread_t pesterer;
    atomic_bool is_done = false;
    if (!EXPECT_EQUAL(pthread_create(&pesterer, NULL, pester, &is_done), 0))
        return;
    uint32_t word = 0;
    for (uint32_t round = 1; round <= 10; round++) {
        ce_spawn(placed(task_writing(tm, CE_TASK(await_signals), &word, WORD), CE_SPE_ANY));
        HTask last = spawned(on_gpu(add_task(tm, &word, 1, 10)));
        EXPECT_OK(round % 2 ? ce_wait(last) : ce_wait_all(tm));
        EXPECT_EQUAL(word, 11 * round);
    }
    is_done = true;
    pthread_join(pesterer, NULL);
    sigaction(SIGUSR1, &usual, NULL);
}
