/* Fork and join of plain functions. */
#include "support.h"

#include <ceria/fork.h>
#include <ceria/policy.h>
#include <fenv.h>
#include <pthread.h>

/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes a second join for a first */
CE_FORKABLE(long, fib, int);

static long fib(int n) {
    if (n < 2)
        return n;
    ce_fork_of(fib) a = ce_fork(fib, n - 1);
    long b = fib(n - 2);
    return ce_join(fib, a) + b;
}

static void find_fib(TaskManager *tm, void *result) {
    *(long *)result = fib(22);
}

TEST(forks_give_fibonacci_numbers_under_every_policy) {
    for (const char *const *policy = ce_policies(); *policy; policy++) {
        set_context("%s", *policy);
        TaskManager *own = open_manager((ce_options){.policy = *policy});
        long results[5] = {0};
        for (size_t i = 0; i < COUNT_OF(results); i++)
            ce_spawn(calling_task(own, find_fib, &results[i]));
        EXPECT_OK(ce_close(own));
        for (size_t i = 0; i < COUNT_OF(results); i++)
            EXPECT_EQUAL(results[i], 17711);
    }
}

static int fib_on_cpu(SchedTask *s, void *rbuf, void *wbuf) {
    *(uint32_t *)ce_get_output(s, wbuf, 0) = (uint32_t)fib(12);
    return 0;
}
CE_DEFINE_CPU_TASK(fib_on_cpu);

static void find_fib_in_post(void *result) {
    *(long *)result = fib(12);
}

/* The child may run on this thread, above a pending fork. */
static void fork_around_a_child(TaskManager *tm, void *result) {
    uint32_t word = 0;
    ce_fork_of(fib) pending = ce_fork(fib, 13);
    ce_spawn(task_writing(tm, CE_TASK(fib_on_cpu), &word, WORD));
    *(long *)result = ce_wait_all(tm) == CE_OK ? word : 0;
    *(long *)result += ce_join(fib, pending);
}

TEST(forks_outside_a_host_task_are_calls) {
    long in_post = 0, around = 0;
    EXPECT_EQUAL(fib(12), 144);
    HTask t = calling_task(tm, fork_around_a_child, &around);
    ce_set_post(t, find_fib_in_post, &in_post);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_EQUAL(in_post, 144);
    EXPECT_EQUAL(around, 144 + 233);
}

typedef struct Wide {
    double values[20];
} Wide;

CE_FORKABLE(Wide, scale, Wide, char, float, const int *, uint16_t, bool, int64_t, long (*)(int));
CE_FORKABLE(void, note_value, int *, int);
CE_FORKABLE(void *, same, void *);

static Wide scale(Wide wide, char a, float b, const int *c, uint16_t d, bool e, int64_t f, long (*g)(int)) {
    for (size_t i = 0; i < COUNT_OF(wide.values); i++)
        wide.values[i] = wide.values[i] * b + a + *c + d + e + (double)(f + g(6));
    return wide;
}

static void note_value(int *place, int value) {
    *place += value;
}

static void *same(void *pointer) {
    return pointer;
}

static void fork_every_type(TaskManager *tm, void *right) {
    for (int round = 0; round < 100; round++) {
        int noted = 0;
        ce_fork_of(scale) wide =
            ce_fork(scale, (Wide){{[19] = 4}}, 1, 0.5F, &round, 300, true, INT64_C(1) << 40, fib);
        ce_fork_of(note_value) note = ce_fork(note_value, &noted, 7);
        ce_fork_of(same) pointer = ce_fork(same, right);
        ce_join(note_value, note);
        bool is_right = ce_join(scale, wide).values[19] == 0x1p40 + 312 + round;
        *(int *)right += ce_join(same, pointer) == right && is_right && noted == 7;
    }
}

TEST(forks_take_and_return_any_plain_type) {
    int right = 0;
    EXPECT_OK(ce_wait(spawned(calling_task(tm, fork_every_type, &right))));
    EXPECT_EQUAL(right, 100);
}

static uint64_t mixed(uint64_t key) {
    key = (key ^ key >> 31) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    return key ^ key >> 29;
}

/* Hashes a random tree. With `forks`, each node forks and joins its children in a random order. */
CE_FORKABLE(uint64_t, hash_tree, uint64_t, int, bool);

static uint64_t hash_tree(uint64_t key, int height, bool forks) {
    enum { MOST_CHILDREN = 7 };
    int children = height > 0 ? (int)(mixed(key) % (MOST_CHILDREN + 1)) : 0, pending = 0;
    ce_fork_of(hash_tree) made[MOST_CHILDREN];
    uint64_t sum = key, dice = key;
    for (int child = 0; child < children || pending > 0;) {
        dice = mixed(dice);
        if (!forks) {
            sum += hash_tree(mixed(key + (uint64_t)++child), height - 1, false);
        } else if (child < children && (pending == 0 || dice % 3 > 0)) {
            made[pending++] = ce_fork(hash_tree, mixed(key + (uint64_t)++child), height - 1, true);
        } else {
            int chosen = dice & 256 ? pending - 1 : (int)((dice >> 16) % (uint64_t)pending);
            sum += ce_join(hash_tree, made[chosen]);
            made[chosen] = made[--pending];
        }
    }
    return mixed(sum);
}

static void hash_by_forks(TaskManager *tm, void *key) {
    *(uint64_t *)key = hash_tree(*(uint64_t *)key, 7, true);
}

TEST(joins_may_come_in_any_order) {
    uint64_t keys[8];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        keys[i] = first_seed + i;
        ce_spawn(calling_task(tm, hash_by_forks, &keys[i]));
    }
    EXPECT_OK(ce_wait_all(tm));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        EXPECT_EQUAL(keys[i], hash_tree(first_seed + i, 7, false));
}

CE_FORKABLE(bool, meet_others, atomic_int *, int);

static bool meet_others(atomic_int *arrivals, int party) {
    ++*arrivals;
    return await_count(arrivals, party);
}

CE_FORKABLE(bool, is_elsewhere, pthread_t);

static bool is_elsewhere(pthread_t forker) {
    return !pthread_equal(forker, pthread_self());
}

/* Only steals let these two end. Here the idle worker has to ask again after each. */
static void lose_forks(TaskManager *tm, void *unused) {
    for (int stolen = 0; stolen < 10;) {
        ce_fork_of(is_elsewhere) fork = ce_fork(is_elsewhere, pthread_self());
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        stolen += ce_join(is_elsewhere, fork);
    }
}

static void meet_a_fork_at_once(TaskManager *tm, void *has_met) {
    atomic_int arrivals = 0;
    ce_fork_of(meet_others) other = ce_fork(meet_others, &arrivals, 2);
    bool has_other_come = meet_others(&arrivals, 2);
    *(bool *)has_met = ce_join(meet_others, other) && has_other_come;
}

TEST(an_idle_worker_takes_a_fork_under_every_policy) {
    if (skip_without_spes(tm, 2))
        return;
    for (const char *const *policy = ce_policies(); *policy; policy++) {
        set_context("%s", *policy);
        TaskManager *own = open_manager((ce_options){.policy = *policy});
        bool has_met = false;
        EXPECT_OK(ce_wait(spawned(calling_task(own, meet_a_fork_at_once, &has_met))));
        ce_spawn(calling_task(own, lose_forks, NULL));
        EXPECT_OK(ce_close(own));
        EXPECT(has_met);
    }
}

CE_FORKABLE(int, chain, int);

/* A comb: each level has a fork pending while the next one runs. */
static int chain(int left) {
    if (left == 0)
        return 0;
    volatile char frame[200] = {1};
    ce_fork_of(fib) tooth = ce_fork(fib, 1);
    ce_fork_of(chain) rest = ce_fork(chain, left - 1);
    int below = ce_join(chain, rest);
    return below + (int)ce_join(fib, tooth) * frame[0];
}

static void follow_chain(TaskManager *tm, void *length) {
    *(int *)length = chain(*(int *)length);
}

TEST(forks_nest_deeper_than_a_stack_holds) {
    int goal = UNDER_THREAD_SANITIZER ? 1000 : 100000, length = goal;
    EXPECT_OK(ce_wait(spawned(calling_task(tm, follow_chain, &length))));
    EXPECT_EQUAL(length, goal);
}

CE_FORKABLE(bool, add_by_tasks, TaskManager *, uint32_t *, size_t);

static bool add_by_tasks(TaskManager *tm, uint32_t *words, size_t count) {
    if (count <= WORDS / 8)
        return ce_wait(spawned(add_task(tm, words, count, 5))) == CE_OK;
    ce_fork_of(add_by_tasks) lower = ce_fork(add_by_tasks, tm, words, count / 2);
    bool is_upper_done = add_by_tasks(tm, words + count / 2, count - count / 2);
    return ce_join(add_by_tasks, lower) && is_upper_done;
}

static void add_to_all(TaskManager *tm, void *words) {
    add_by_tasks(tm, words, WORDS);
}

TEST(a_fork_may_spawn_tasks_and_wait_for_them) {
    uint32_t *words = new_ramp(WORDS, 0, 1);
    EXPECT_OK(ce_wait(spawned(calling_task(tm, add_to_all, words))));
    EXPECT_RAMP(words, WORDS, 5, 1);
}

CE_FORKABLE(int, count_upward, int);

static int count_upward(int height) {
    if (height == 0)
        return fegetround() == FE_UPWARD;
    ce_fork_of(count_upward) other = ce_fork(count_upward, height - 1);
    int own = count_upward(height - 1);
    return own + ce_join(count_upward, other);
}

static void round_upward(TaskManager *tm, void *count) {
    fesetround(FE_UPWARD);
    *(int *)count = count_upward(14);
}

TEST(forks_have_their_tasks_rounding) {
    int count = 0;
    EXPECT_OK(ce_wait(spawned(calling_task(tm, round_upward, &count))));
    EXPECT_EQUAL(count, 1 << 14);
}

static void forget_a_join(TaskManager *tm, void *unused) {
    for (int i = 0; i < 100; i++)
        (void)ce_fork(fib, 10);
}

static void join_twice(TaskManager *tm, void *unused) {
    ce_fork_of(fib) fork = ce_fork(fib, 10);
    ce_join(fib, fork);
    ce_join(fib, fork);
}

TEST(a_missing_or_second_join_fails_the_task) {
    long result = 0;
    EXPECT_ERROR(ce_wait(spawned(calling_task(tm, forget_a_join, NULL))), CE_ERR_USAGE, "fib",
                 "without joining");
    EXPECT_ERROR(ce_wait(spawned(calling_task(tm, join_twice, NULL))), CE_ERR_USAGE, "fib", "joined already");
    ce_spawn(calling_task(tm, find_fib, &result));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(result, 17711);
}
