/* Programs that wait in every iteration: what the statistics say of their transfers, and their small results.
 */
#include "support.h"

enum { ROUNDS = 5, BYTES = WORDS * WORD };

static bool has_other_memory(TaskManager *tm) {
    return has_gpu(tm) || ce_get_info(tm).ranks > 1;
}

static HTask away(TaskManager *tm, HTask t) {
    return ce_get_info(tm).ranks > 1 ? placed(t, CE_RANK(1)) : on_gpu(t);
}

typedef enum { AS_IT_IS, KEEPING, WITH_NEW_INPUT } Habit;

static void iterate(TaskManager *tm, Habit habit, int repeats, int round_trips) {
    uint32_t *in = ce_allocate(tm, BYTES), *out = ce_allocate(tm, BYTES);
    write_ramp(in, WORDS, 1, 1);
    write_ramp(out, WORDS, 0, 0);
    for (int i = 0; habit == KEEPING && i < 2; i++)
        EXPECT_OK(ce_keep(tm, i ? in : out, BYTES));
    ce_stats before = ce_get_stats(tm);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (habit == WITH_NEW_INPUT)
            write_ramp(in, WORDS, round, 3);
        HTask t = away(tm, copy_task(tm, in, out, WORDS));
        EXPECT_OK(ce_wait(spawned(habit == WITH_NEW_INPUT ? overwriting(t) : t)));
    }
    ce_stats now = ce_get_stats(tm);
    EXPECT_EQUAL(now.repeated_bytes - before.repeated_bytes, has_other_memory(tm) * repeats * BYTES);
    EXPECT_EQUAL(now.round_trip_bytes - before.round_trip_bytes, has_other_memory(tm) * round_trips * BYTES);
    EXPECT_OK(ce_free(tm, in));
    EXPECT_OK(ce_free(tm, out));
}

TEST(statistics_count_the_bytes_that_ce_keep_would_save) {
    tm = open_manager((ce_options){0}); /* one that has not seen these addresses */
    iterate(tm, AS_IT_IS, ROUNDS - 1, ROUNDS - 1);
    iterate(tm, KEEPING, 0, 0);
    iterate(tm, WITH_NEW_INPUT, 0, 0);
    EXPECT_OK(ce_close(tm));
}

/* Each step copies the first word of a large buffer to a slot of a few neighbours, which the host reads and
 * spoils some steps later. */
TEST(small_results_are_right_while_later_tasks_write_their_neighbours) {
    enum { STEPS = 150, LAG = 3, LARGE = 5000 };
    uint32_t *words = new_words(LARGE), *slots = new_words(LAG + 1);
    HTask copies[STEPS];
    for (uint32_t step = 0; step < STEPS; step++) {
        uint32_t *slot = &slots[step % (LAG + 1)];
        ce_spawn(away(tm, add_task(tm, words, LARGE, 1)));
        HTask t = away(tm, copy_task(tm, words, slot, 1));
        copies[step] = spawned(step % 3 ? t : overwriting(t));
        if (step % 5 == 0) /* a saved copy of the first result must not stand for this one */
            copies[step] = spawned(placed(add_task(tm, slot, 1, 1000), step % 2 ? CE_PPE : CE_ANY));
        if (step < LAG)
            continue;
        uint32_t awaited = step - LAG;
        EXPECT_OK(ce_wait(copies[awaited]));
        if (!EXPECT_EQUAL(slots[awaited % (LAG + 1)], awaited + 1 + (awaited % 5 ? 0 : 1000)))
            break;
        slots[awaited % (LAG + 1)] = 0;
    }
    EXPECT_OK(ce_wait_all(tm));
}
