/* What a body finds on its thread, and leaves there. */
#include "support.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

typedef struct Findings {
    cpu_set_t cpus;
    sigset_t blocked;
    char name[16];
} Findings;

static int look_around(SchedTask *s, void *rbuf, void *wbuf) {
    Findings *findings = ce_get_output(s, wbuf, 0);
    return sched_getaffinity(0, sizeof findings->cpus, &findings->cpus) ||
           pthread_sigmask(SIG_BLOCK, NULL, &findings->blocked) ||
           pthread_getname_np(pthread_self(), findings->name, sizeof findings->name);
}
CE_DEFINE_HOST_TASK(look_around);

static int look_around_on_cpu(SchedTask *s, void *rbuf, void *wbuf) {
    return look_around(s, rbuf, wbuf);
}
CE_DEFINE_CPU_TASK(look_around_on_cpu);

/* The threads and processes that it starts inherit both. The second round finds a worker that has slept. */
TEST(body_on_an_spe_has_the_cpus_and_the_signals_of_the_program) {
    if (skip_without_spes(tm, 1))
        return;
    cpu_set_t cpus;
    EXPECT_EQUAL(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    for (int round = 0; round < 4; round++) {
        Findings findings = {0};
        const ce_definition *definition = round % 2 ? CE_TASK(look_around) : CE_TASK(look_around_on_cpu);
        EXPECT_OK(
            ce_wait(spawned(placed(task_writing(tm, definition, &findings, sizeof findings), CE_SPE(0)))));
        EXPECT(CPU_EQUAL(&findings.cpus, &cpus));
        EXPECT(!sigismember(&findings.blocked, SIGTERM));
        EXPECT_TEXT(findings.name, "ceria-spe0");
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
}

/* Portable only in name, so that its worker stays as it is. No device runs it. */
static int look_around_unreleased(SchedTask *s, void *rbuf, void *wbuf) {
    return look_around(s, rbuf, wbuf);
}
CE_DEFINE_TASK(look_around_unreleased);

TEST(spe_leaves_signals_to_the_program_until_a_body_needs_them) {
    if (skip_without_spes(tm, 1))
        return;
    TaskManager *fresh = open_manager((ce_options){0});
    Findings findings = {0};
    HTask t = task_writing(fresh, CE_TASK(look_around_unreleased), &findings, sizeof findings);
    EXPECT_OK(ce_wait(spawned(placed(t, CE_SPE(0)))));
    EXPECT(sigismember(&findings.blocked, SIGTERM));
    EXPECT_OK(ce_close(fresh));
}

static bool flushes_tiny_numbers(void) {
    volatile float least = 0x1p-126F;
    return least / 2 == 0;
}

static void start_flushing(void) {
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 1U << 15);
#elif defined(__aarch64__) && !defined(__clang__)
    __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1U << 24);
#endif
}

/* Fails in any but the default mode, and leaves another. */
static int spoil_mode(SchedTask *s, void *rbuf, void *wbuf) {
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    /* Volatile, or the compiler may divide after the mode has changed. */
    volatile bool is_default = fegetround() == FE_TONEAREST && !flushes_tiny_numbers();
    if (ce_get_param(s, 0) % 4 < 3)
        fesetround(roundings[ce_get_param(s, 0) % 4]);
    else
        start_flushing();
    return !is_default;
}
CE_DEFINE_CPU_TASK(spoil_mode);

static void spawn_spoilers(TaskManager *tm) {
    for (int i = 0; i < 40; i++) {
        HTask t = ce_create_task(tm, CE_TASK(spoil_mode));
        ce_set_param(t, 0, i);
        ce_spawn(t);
    }
}

static int wait_in_own_mode(SchedTask *s, void *rbuf, void *wbuf) {
    spawn_spoilers(ce_manager(s));
    bool has_failed = ce_wait_all(ce_manager(s)) != CE_OK || fegetround() != FE_TONEAREST;
    fesetround(FE_DOWNWARD);
    spawn_spoilers(ce_manager(s));
    return has_failed || ce_wait_all(ce_manager(s)) != CE_OK || fegetround() != FE_DOWNWARD;
}
CE_DEFINE_HOST_TASK(wait_in_own_mode);

TEST(floating_point_mode_stays_with_the_task_or_the_thread_that_set_it) {
    fesetround(FE_UPWARD);
    spawn_spoilers(tm);
    ce_spawn(ce_create_task(tm, CE_TASK(wait_in_own_mode)));
    spawn_spoilers(tm);
    ce_status status = ce_wait_all(tm);
    int rounding = fegetround();
    fesetround(FE_TONEAREST);
    EXPECT_OK(status);
    EXPECT_EQUAL(rounding, FE_UPWARD);
    EXPECT(!flushes_tiny_numbers());
}
