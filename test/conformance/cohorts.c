/* Tasks that commute, and tasks that reduce into the same bytes. */
#include "support.h"

#include <sched.h>

CE_EXTERN_TASK(histogram);

enum { TASKS = 64 };

static HTask commuting(HTask t, size_t i, void *bytes, size_t size) {
    ce_set_output(t, i, bytes, size);
    ce_commute(t, i);
    return t;
}

static HTask commuting_add(TaskManager *tm, uint32_t *words, uint32_t term) {
    return commuting(add_task(tm, words, WORDS, term), 0, words, WORDS * WORD);
}

/* ---- Commuting ---- */

TEST(commuting_tasks_run_between_the_others) {
    uint32_t *words = new_words(WORDS), *before = new_words(WORDS), *seen = new_words(WORDS);
    ce_spawn(fill_task(tm, words, WORDS, 7));
    ce_spawn(copy_task(tm, words, before, WORDS));
    for (uint32_t i = 1; i <= TASKS; i++)
        ce_spawn(commuting_add(tm, words, i));
    ce_spawn(copy_task(tm, words, seen, WORDS));
    ce_spawn(commuting_add(tm, words, 5));
    ce_spawn(affine_task(tm, words, words, WORDS, 2, 0));
    EXPECT_OK(ce_wait_all(tm));
    uint32_t sum = 7 + TASKS * (TASKS + 1) / 2;
    EXPECT_RAMP(before, WORDS, 7, 0);
    EXPECT_RAMP(seen, WORDS, sum, 0);
    EXPECT_RAMP(words, WORDS, 2 * (sum + 5), 0);
}

TEST(commuting_task_passes_one_that_is_held_back) {
    char *journal = test_memory(8);
    uint32_t word = 0;
    HTask gate = note_task(tm, journal, 'g');
    ce_spawn(after(commuting(note_task(tm, journal, 'a'), 0, &word, WORD), gate));
    HTask second = note_task(tm, journal, 'b');
    ce_set_outputs(second, &(ListData){1, &(ListElement){.addr = &word, .size = WORD, .commutes = true}});
    EXPECT_OK(ce_wait(spawned(second)));
    EXPECT_TEXT(journal, "b");
    ce_spawn(gate);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_TEXT(journal, "bga");
}

TEST(commuting_tasks_form_a_chain_on_a_lone_device) {
    if (skip_without_gpu(tm))
        return;
    uint32_t *words = new_ramp(WORDS, 1, 0);
    atomic_int runs = 0;
    HTask doubling = commuting(affine_task(tm, words, words, WORDS, 2, 0), 0, words, WORDS * WORD);
    ce_spawn(after(doubling, spawned(counting_task(tm, &runs))));
    ce_spawn(commuting_add(tm, words, 1));
    EXPECT_OK(ce_wait_all(tm));
    ce_info info = ce_get_info(tm);
    bool is_lone = info.gpus == 1 && info.spes == 0;
    EXPECT_RAMP(words, WORDS, is_lone || words[0] == 3 ? 3 : 4, 0);
}

/* Each output has a flag for a task at work, and a count. */
static int visit_blocks(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    int clashes = 0;
    for (int i = 0; i < ce_get_output_count(s); i++)
        clashes += atomic_exchange((atomic_int *)ce_get_output(s, wbuf, i), 1);
    sched_yield();
    for (int i = 0; i < ce_get_output_count(s); i++) {
        atomic_int *block = ce_get_output(s, wbuf, i);
        block[1]++;
        block[0] = 0;
    }
    return clashes;
}
CE_DEFINE_HOST_TASK(visit_blocks);

TEST(several_commuting_outputs_in_any_order_exclude_and_never_deadlock) {
    enum { BLOCKS = 9 };
    atomic_int(*blocks)[2] = test_memory(BLOCKS * sizeof *blocks);
    for (int a = 0; a < BLOCKS; a++)
        for (int b = 0; b < BLOCKS; b++)
            for (int c = 0; c < BLOCKS; c++) {
                HTask t = a != b && b != c && a != c ? ce_create_task(tm, CE_TASK(visit_blocks)) : (HTask){0};
                for (size_t i = 0; i < 3 && t.slot; i++)
                    commuting(t, i, blocks[(int[]){a, b, c}[i]], sizeof *blocks);
                if (t.slot)
                    ce_spawn(t);
            }
    EXPECT_OK(ce_wait_all(tm));
    for (int i = 0; i < BLOCKS; i++)
        EXPECT_EQUAL(blocks[i][1], 3 * (BLOCKS - 1) * (BLOCKS - 2));
}

TEST(tasks_that_commute_on_other_bytes_run_together) {
    if (skip_without_spes(tm, 2))
        return;
    atomic_int arrivals = 0, others = 0;
    uint32_t words[4] = {0};
    for (int a = 0; a < 4; a++)
        for (int b = a + 1; b < 4; b++) {
            bool meets = (a == 0 && b == 1) || a == 2; /* in a chain, four others would lie between */
            HTask t = meets ? meeting_task(tm, &arrivals, 2) : counting_task(tm, &others);
            ce_spawn(commuting(commuting(t, 0, &words[a], WORD), 1, &words[b], WORD));
        }
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(others, 4);
}

TEST(failure_before_commuting_tasks_skips_them_and_one_among_them_skips_what_follows) {
    uint32_t *words = new_words(WORDS), *seen = new_words(WORDS);
    atomic_int runs = 0;
    ce_spawn(failing_task(tm, words, WORDS, 0));
    for (int i = 0; i < 3; i++)
        ce_spawn(commuting(counting_task(tm, &runs), 0, words, WORDS * WORD));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_EQUAL(runs, 0);

    ce_spawn(commuting_add(tm, words, 1));
    ce_spawn(commuting(failing_task(tm, words, WORDS, 0), 0, words, WORDS * WORD));
    ce_spawn(commuting_add(tm, words, 1));
    EXPECT_ERROR(ce_wait(spawned(copy_task(tm, words, seen, WORDS))), CE_ERR_TASK, "fail_at", "skipped");
    EXPECT_OK(ce_wait_all(tm));
}

TEST(cycle_through_commuting_tasks_is_named) {
    uint32_t *words = new_words(WORDS), *seen = new_words(WORDS);
    HTask reader = copy_task(tm, words, seen, WORDS);
    ce_spawn(commuting_add(tm, words, 1));
    ce_spawn(after(commuting_add(tm, words, 1), reader));
    ce_spawn(reader);
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_DEADLOCK, "affine", "cycle");
}

TEST(commuting_needs_a_declared_output) {
    HTask t = note_task(tm, NULL, 0);
    ce_commute(t, 0);
    EXPECT_REFUSED(tm, ce_spawn(t), "note", "ce_commute");
}

/* ---- Reductions ---- */

static HTask summing(HTask t, size_t i, uint32_t *sums, size_t count) {
    ce_set_output(t, i, sums, count * WORD);
    ce_reduce(t, i, CE_SUM, CE_UINT32);
    return t;
}

/* Adds 1 to each of the bins. */
static HTask spawn_count(TaskManager *tm, const uint32_t *ramp, uint32_t *bins, size_t count) {
    HTask t = summing(ce_create_task(tm, CE_TASK(histogram)), 0, bins, count);
    ce_set_input(t, 0, ramp, count * WORD);
    ce_slice_input(t, 0, ce_elements(WORD));
    ce_iterate(t, count, 1, 1);
    return t;
}

static int meet_and_count(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    atomic_int *arrivals = pointer_param(s);
    for (int i = 0; i < ce_get_output_count(s); i++)
        *(uint32_t *)ce_get_output(s, wbuf, i) += 1;
    atomic_fetch_add(arrivals, 1);
    return await_count(arrivals, (int)ce_get_param(s, 1)) ? 0 : 1;
}
CE_DEFINE_HOST_TASK(meet_and_count);

static HTask meeting_counter(TaskManager *tm, atomic_int *arrivals, int party, uint32_t *sum) {
    HTask t = summing(task_with_pointer(tm, CE_TASK(meet_and_count), arrivals), 0, sum, 1);
    ce_set_param(t, 1, party);
    return t;
}

TEST(tasks_with_one_reduction_run_together) {
    if (skip_without_spes(tm, 2))
        return;
    atomic_int arrivals = 0;
    uint32_t sums[2] = {100, 200};
    for (int i = 0; i < TASKS; i++) /* the first ends only once all the others have run */
        ce_spawn(summing(meeting_counter(tm, &arrivals, i == 0 ? TASKS : 0, &sums[0]), 1, &sums[1], 1));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(sums, 2, 100 + TASKS, 100);
}

TEST(wait_for_the_last_reducing_task_gives_the_total) {
    uint32_t *ramp = new_ramp(WORDS, 0, 1), *bins = new_ramp(WORDS, 0, 1);
    for (uint32_t round = 1; round <= 3; round++) {
        HTask last = {0};
        for (int i = 0; i < TASKS; i++)
            last = spawn_count(tm, ramp, bins, WORDS);
        EXPECT_OK(ce_wait(last));
        EXPECT_RAMP(bins, WORDS, round * TASKS, 1);
    }
}

TEST(reader_between_reducing_tasks_sees_those_before_it) {
    uint32_t *ramp = new_ramp(WORDS, 0, 1), *bins = new_words(WORDS), *seen = new_words((size_t)4 * WORDS);
    ce_spawn(fill_task(tm, bins, WORDS, 9));
    for (size_t round = 0; round < 4; round++) {
        for (int i = 0; i < 5; i++)
            spawn_count(tm, ramp, bins, WORDS);
        ce_spawn(copy_task(tm, bins, seen + round * WORDS, WORDS));
    }
    EXPECT_OK(ce_wait_all(tm));
    for (size_t round = 0; round < 4; round++)
        EXPECT_RAMP(seen + round * WORDS, WORDS, 9 + 5 * ((uint32_t)round + 1), 0);
}

TEST(reducing_task_may_depend_on_an_earlier_one) {
    uint32_t *ramp = new_ramp(WORDS, 0, 1), *bins = new_words(WORDS);
    for (int i = 0; i < TASKS; i++) {
        spawn_count(tm, ramp, bins, WORDS);
        if (i % 3 == 2)
            ce_spawn(add_task(tm, ramp, WORDS, 0));
    }
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(bins, WORDS, TASKS, 0);
}

static int count_if_in_copy(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    uint32_t *bins = ce_get_output(s, wbuf, 0);
    bins[0]++;
    bins[1] += bins != pointer_param(s);
    return 0;
}
CE_DEFINE_HOST_TASK(count_if_in_copy);

TEST(reducing_tasks_that_come_one_by_one_need_no_copies) {
    enum { BINS = 1 << 16 };
    uint32_t *bins = new_words(BINS);
    atomic_int arrivals = 0;
    HTask latest = spawned(meeting_task(tm, &arrivals, 2)); /* holds them until all are spawned */
    for (int i = 0; i < TASKS; i++)
        latest = spawned(
            after(summing(task_with_pointer(tm, CE_TASK(count_if_in_copy), bins), 0, bins, BINS), latest));
    arrivals++;
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(bins[0], TASKS);
    EXPECT(bins[1] <= 1); /* the second may start before the first has handed the output on */
}

TEST(short_tasks_take_turns_on_a_large_reduction) {
    enum { BINS = 1 << 15 };
    uint32_t *ramp = new_ramp(WORDS, 0, 1), *bins = new_words(BINS);
    HTask last = {0};
    for (int i = 0; i < TASKS; i++) {
        last = summing(ce_create_task(tm, CE_TASK(histogram)), 0, bins, BINS);
        ce_set_input(last, 0, ramp, WORDS * WORD);
        ce_slice_input(last, 0, ce_elements(WORD));
        ce_iterate(last, WORDS, 1, 1);
    }
    EXPECT_OK(ce_wait(last));
    EXPECT_RAMP(bins, WORDS, TASKS, 0);
}

TEST(total_that_lacks_a_failed_task_is_a_failure) {
    uint32_t *ramp = new_ramp(WORDS, 0, 1), *bins = new_words(WORDS);
    spawn_count(tm, ramp, bins, WORDS);
    HTask before = spawn_count(tm, ramp, bins, WORDS);
    ce_spawn(summing(failing_task(tm, bins, WORDS, 0), 0, bins, WORDS));
    HTask last = spawn_count(tm, ramp, bins, WORDS);
    EXPECT_OK(ce_wait(before));
    EXPECT_ERROR(ce_wait(last), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_OK(ce_wait_all(tm));
}

TEST(failure_before_reducing_tasks_skips_them) {
    uint32_t sum = 0;
    atomic_int runs = 0;
    ce_spawn(failing_task(tm, &sum, 1, 0));
    for (int i = 0; i < 8; i++)
        ce_spawn(meeting_counter(tm, &runs, 0, &sum));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "fail_at", NULL);
    EXPECT_EQUAL(runs, 0);
}

static int count_in_children(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    atomic_int runs = 0;
    for (int i = 0; i < 8; i++)
        ce_spawn(meeting_counter(ce_manager(s), &runs, 0, ce_get_output(s, wbuf, 0)));
    return (int)ce_wait_all(ce_manager(s));
}
CE_DEFINE_HOST_TASK(count_in_children);

TEST(children_reduce_into_their_parent_s_copy) {
    uint32_t sum = 0;
    for (int i = 0; i < 8; i++)
        ce_spawn(summing(ce_create_task(tm, CE_TASK(count_in_children)), 0, &sum, 1));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(sum, 64);
}

TEST(cohorts_longer_than_the_window) {
    enum { MANY = 70000 };
    atomic_int runs = 0, block[2] = {0};
    uint32_t sum = 0;
    for (int i = 0; i < MANY; i++)
        ce_spawn(commuting(meeting_counter(tm, &runs, 0, &sum), 1, block, sizeof block));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(sum, MANY);
    EXPECT_EQUAL(block[0], MANY);
}
