/* Host tasks that spawn children. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

CE_EXTERN_TASK(fibonacci);
CE_EXTERN_TASK(descend);

static HTask counting_down(TaskManager *tm, const ce_definition *definition, uint32_t *out, int64_t n) {
    HTask t = task_writing(tm, definition, out, WORD);
    ce_set_param(t, 0, n);
    return t;
}

static int fibonacci(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    int64_t n = ce_get_param(s, 0);
    uint32_t *out = ce_get_output(s, wbuf, 0), parts[2] = {(uint32_t)n, 0};
    for (int i = 0; i < 2 && n >= 2; i++)
        ce_spawn(counting_down(ce_manager(s), CE_TASK(fibonacci), &parts[i], n - 1 - i));
    ce_status status = ce_wait_all(ce_manager(s));
    *out = parts[0] + parts[1];
    return (int)status;
}
CE_DEFINE_HOST_TASK(fibonacci);

TEST(fibonacci_by_nested_spawns_and_waits) {
    uint32_t result = 0;
    EXPECT_OK(ce_wait(spawned(counting_down(tm, CE_TASK(fibonacci), &result, 20))));
    EXPECT_EQUAL(result, 6765);
}

TEST(nesting_passes_through_a_small_window) {
    TaskManager *narrow = open_manager((ce_options){.window = 4});
    uint32_t result = 0;
    ce_spawn(counting_down(narrow, CE_TASK(fibonacci), &result, 15));
    EXPECT_OK(ce_close(narrow));
    EXPECT_EQUAL(result, 610);
}

/* Adds 1 at each of parameter 0 levels. */
static int descend(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    uint32_t *depth = ce_get_output(s, wbuf, 0);
    if (++*depth == ce_get_param(s, 0))
        return 0;
    HTask child = spawned(counting_down(ce_manager(s), CE_TASK(descend), depth, ce_get_param(s, 0)));
    return (int)ce_wait(child);
}
CE_DEFINE_HOST_TASK(descend);

/* This outgrows the usual stack of the program's thread. */
enum { DEEP = 20000 };

TEST(deep_nesting_finishes) {
    uint32_t depth = 0, goal = UNDER_THREAD_SANITIZER ? 500 : DEEP;
    EXPECT_OK(ce_wait(spawned(counting_down(tm, CE_TASK(descend), &depth, goal))));
    EXPECT_EQUAL(depth, goal);
}

CE_EXTERN_TASK(link_of_list);

static int link_of_list(SchedTask *s, void *rbuf, void *wbuf) {
    int *left = pointer_param(s);
    if (--*left > 0)
        ce_spawn(task_with_pointer(ce_manager(s), CE_TASK(link_of_list), left));
    return 0;
}
CE_DEFINE_HOST_TASK(link_of_list);

TEST(long_list_of_tasks_that_each_spawn_one_and_return) {
    int left = UNDER_THREAD_SANITIZER ? 500 : DEEP;
    EXPECT_OK(ce_wait(spawned(task_with_pointer(tm, CE_TASK(link_of_list), &left))));
    EXPECT_EQUAL(left, 0);
}

CE_EXTERN_TASK(sprawl);

/* Its frame is large and almost untouched, so it soon has all the stack there is. The first level to hear of
 * that counts it. */
__attribute__((no_sanitize("address"))) static int sprawl(SchedTask *s, void *rbuf, void *wbuf) {
    char frame[3 << 20];
    HTask child = task_with_pointer(ce_manager(s), CE_TASK(sprawl), pointer_param(s));
    ce_set_param(child, 1, (intptr_t)frame);
    if (ce_wait(spawned(child)) == CE_ERR_MEMORY && strstr(ce_error(NULL), "no memory for more stack"))
        ++*(int *)pointer_param(s);
    return 0;
}
CE_DEFINE_HOST_TASK(sprawl);

TEST(endless_nesting_fails_without_a_crash) {
    if (skip_if(UNDER_THREAD_SANITIZER, "ThreadSanitizer cannot record a stack of over 65,536 frames") ||
        skip_if(!backend_is("ppe"), "it maps much memory, and is the same on every backend"))
        return;
    int failures = 0;
    EXPECT_OK(ce_wait(spawned(task_with_pointer(tm, CE_TASK(sprawl), &failures))));
    EXPECT_EQUAL(failures, 1);
}

/* Leaves its children running: 2 * (v + 1) + 3, in an order that only inference gives. */
static int delegate(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    uint32_t *words = ce_get_output(s, wbuf, 0);
    size_t count = (size_t)ce_get_output_size(s, 0) / WORD;
    ce_spawn(on_gpu(add_task(ce_manager(s), words, count / 2, 1)));
    ce_spawn(on_gpu(add_task(ce_manager(s), words + count / 2, count - count / 2, 1)));
    ce_spawn(on_gpu(affine_task(ce_manager(s), words, words, count, 2, 3)));
    return 0;
}
CE_DEFINE_HOST_TASK(delegate);

TEST(parent_ends_only_after_its_children) {
    uint32_t *words = new_ramp(WORDS, 0, 1), *copy = new_words(WORDS);
    uint64_t gpu_tasks_before = ce_get_stats(tm).gpu_tasks;
    ce_spawn(on_gpu(add_task(tm, words, WORDS, 10)));
    ce_spawn(task_writing(tm, CE_TASK(delegate), words, WORDS * WORD));
    ce_spawn(on_gpu(copy_task(tm, words, copy, WORDS)));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(copy, WORDS, 25, 2);
    EXPECT_RAMP(words, WORDS, 25, 2);
    EXPECT_EQUAL(ce_get_stats(tm).gpu_tasks - gpu_tasks_before, has_gpu(tm) ? 5 : 0);
}

TEST(each_index_of_a_parent_may_spawn_children) {
    uint32_t *words = new_ramp(WORDS, 0, 1);
    HTask t = task_writing(tm, CE_TASK(delegate), words, WORDS * WORD);
    ce_slice_output(t, 0, ce_elements(WORDS / 20 * WORD));
    EXPECT_OK(ce_iterate(t, 20, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_RAMP(words, WORDS, 5, 2);
}

/* Takes turns with its children on memory of its own: out = in + 1 + 10 + 100. */
static int take_turns(SchedTask *s, void *rbuf, void *wbuf) {
    TaskManager *tm = ce_manager(s);
    uint32_t *own = malloc(WORDS * WORD);
    if (!own)
        return 1;
    bool failed = ce_wait(spawned(affine_task(tm, ce_get_input(s, rbuf, 0), own, WORDS, 1, 1))) != CE_OK;
    for (size_t i = 0; i < WORDS && !failed; i++)
        own[i] += 10;
    ce_spawn(affine_task(tm, own, ce_get_output(s, wbuf, 0), WORDS, 1, 100));
    failed |= ce_wait_all(tm) != CE_OK;
    free(own);
    return failed;
}
CE_DEFINE_HOST_TASK(take_turns);

TEST(more_waiting_parents_than_workers_use_memory_that_they_own) {
    enum { PARENTS = 32 };
    uint32_t *in = new_ramp(WORDS, 0, 1), *out = new_words(PARENTS * WORDS);
    ce_spawn(add_task(tm, in, WORDS, 1000));
    for (size_t i = 0; i < PARENTS; i++)
        ce_spawn(affine_task_of(tm, CE_TASK(take_turns), in, out + i * WORDS, WORDS, 0, 0));
    EXPECT_OK(ce_wait_all(tm));
    for (size_t i = 0; i < PARENTS; i++)
        EXPECT_RAMP(out + i * WORDS, WORDS, 1111, 1);
}

static int order_children(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    HTask first = note_task(ce_manager(s), pointer_param(s), 'a');
    ce_spawn(after(placed(note_task(ce_manager(s), pointer_param(s), 'b'), CE_PPE), first));
    ce_spawn(first);
    return (int)ce_wait_all(ce_manager(s));
}
CE_DEFINE_HOST_TASK(order_children);

/* The successor is pending all along, so the inner wait cannot be for everything. */
TEST(wait_in_a_task_covers_its_children_alone) {
    char journal[4] = "";
    HTask parent = task_with_pointer(tm, CE_TASK(order_children), journal);
    ce_spawn(after(note_task(tm, journal, 'c'), parent));
    ce_spawn(parent);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_TEXT(journal, "abc");
}

typedef struct Report {
    ce_status status;
    char sentence[512];
} Report;

/* With a report to fill in, it waits for the child and so deals with the failure itself. */
static int raise_failing_child(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    Report *report = pointer_param(s);
    ce_spawn(failing_task(ce_manager(s), ce_get_output(s, wbuf, 0), 1, 0));
    if (report) {
        report->status = ce_wait_all(ce_manager(s));
        (void)snprintf(report->sentence, sizeof report->sentence, "%s", ce_error(ce_manager(s)));
    }
    return 0;
}
CE_DEFINE_HOST_TASK(raise_failing_child);

static void spawn_parent_and_dependant(TaskManager *tm, Report *report, atomic_int *dependant_runs) {
    HTask parent = task_with_pointer(tm, CE_TASK(raise_failing_child), report);
    ce_set_output(parent, 0, new_words(1), WORD);
    ce_spawn(after(counting_task(tm, dependant_runs), spawned(parent)));
}

TEST(failure_that_the_parent_has_seen_goes_no_further) {
    Report report = {0};
    atomic_int dependant_runs = 0;
    spawn_parent_and_dependant(tm, &report, &dependant_runs);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(report.status, CE_ERR_TASK);
    EXPECT_CONTAINS(report.sentence, "fail_at");
    EXPECT_EQUAL(dependant_runs, 1);
}

TEST(unseen_failure_of_a_child_fails_the_parent) {
    atomic_int dependant_runs = 0;
    spawn_parent_and_dependant(tm, NULL, &dependant_runs);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_EQUAL(dependant_runs, 0);
}

typedef struct Trespass {
    HTask outsider;
    uint32_t word;
    ce_status wait, edge, keep;
} Trespass;

static int trespass(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    Trespass *attempt = pointer_param(s);
    attempt->wait = ce_wait(attempt->outsider);
    attempt->keep = ce_keep(ce_manager(s), &attempt->word, WORD);
    attempt->edge = ce_spawn(after(fill_task(ce_manager(s), &attempt->word, 1, 1), attempt->outsider));
    return ce_wait_all(ce_manager(s)) == CE_ERR_USAGE ? 0 : 1;
}
CE_DEFINE_HOST_TASK(trespass);

TEST(task_may_not_wait_for_an_outsider_nor_keep_a_buffer) {
    Trespass attempt = {.outsider = fill_task(tm, new_words(1), 1, 0)};
    EXPECT_OK(ce_wait(spawned(task_with_pointer(tm, CE_TASK(trespass), &attempt))));
    EXPECT_OK(ce_wait(spawned(attempt.outsider)));
    EXPECT_EQUAL(attempt.wait, CE_ERR_USAGE);
    EXPECT_EQUAL(attempt.keep, CE_ERR_USAGE);
    EXPECT_EQUAL(attempt.edge, CE_ERR_USAGE);
}

/* Makes a child, and lets the main thread try to spawn it before doing so itself. */
typedef struct Loan {
    HTask child;
    atomic_int stage, child_runs;
} Loan;

static int lend_child(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    Loan *loan = pointer_param(s);
    loan->child = counting_task(ce_manager(s), &loan->child_runs);
    loan->stage++;
    return await_count(&loan->stage, 2) ? (int)ce_spawn(loan->child) : 1;
}
CE_DEFINE_HOST_TASK(lend_child);

TEST(only_the_parent_may_spawn_its_child) {
    if (skip_without_spes(tm, 1))
        return;
    Loan loan = {0};
    ce_spawn(task_with_pointer(tm, CE_TASK(lend_child), &loan));
    if (EXPECT(await_count(&loan.stage, 1)))
        EXPECT_ERROR(ce_spawn(loan.child), CE_ERR_USAGE, NULL, "belongs");
    loan.stage++;
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(loan.child_runs, 1);
}
