/* The order in which a manager's policy starts tasks. */
#include "support.h"

#include <string.h>

static const char letters[] = "abcdefghijklmnop";

/* On `ppe` nothing starts before the wait, so the order is the policy's alone. `priorities` has a digit for
 * each letter. */
static const char *order_under(const char *policy, int seed, const char *priorities) {
    char *journal = test_memory(sizeof letters);
    TaskManager *tm = NULL;
    EXPECT_OK(ce_open(&tm, &(ce_options){.backend = "ppe", .policy = policy, .seed = seed}));
    for (size_t i = 0; letters[i]; i++) {
        HTask t = note_task(tm, journal, letters[i]);
        EXPECT_OK(ce_set_priority(t, priorities[i] - '5'));
        ce_spawn(t);
    }
    EXPECT_OK(ce_close(tm));
    return journal;
}

TEST(fifo_keeps_the_order_of_spawning) {
    EXPECT_TEXT(order_under("fifo", 0, "3141592653589793"), letters);
}

TEST(priority_starts_the_highest_first_and_equals_in_order) {
    EXPECT_TEXT(order_under("priority", 0, "3141592653589793"), "fmolnheikcajpgbd");
}

TEST(random_order_depends_on_the_seed_alone) {
    const char *equal = "5555555555555555", *first = order_under("random", 1, equal);
    EXPECT_TEXT(order_under("random", 1, "3141592653589793"), first);
    EXPECT(strcmp(order_under("random", 2, equal), first) != 0);
    EXPECT(strcmp(first, letters) != 0);
    EXPECT_EQUAL(strspn(letters, first), strlen(letters));
    EXPECT_EQUAL(strlen(first), strlen(letters));
}

TEST(priority_never_overtakes_a_dependency) {
    TaskManager *ranked = open_manager((ce_options){.policy = "priority"});
    uint32_t *words = new_ramp(WORDS, 0, 1);
    for (int i = 0; i < 10; i++) {
        HTask t = affine_task(ranked, words, words, WORDS, i == 5 ? 2 : 1, 1);
        ce_set_priority(t, i);
        ce_spawn(t);
    }
    HTask late = spawned(add_task(ranked, words, WORDS, 0));
    EXPECT_ERROR(ce_set_priority(late, 1), CE_ERR_USAGE, "ce_set_priority", "already spawned");
    EXPECT_OK(ce_close(ranked));
    EXPECT_RAMP(words, WORDS, 15, 2);
}
