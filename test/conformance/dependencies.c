/* Inferred and explicit dependencies. */
#include "support.h"

/* Spawns `first` and `second`, with `first` held back so that only a dependency keeps `second` behind it.
 * Waiting for a task spawned after both gives `second` its chance to run too early. */
static void run_with_first_delayed(TaskManager *tm, HTask first, HTask second) {
    uint32_t gate_word = 0, bystander_word = 0;
    HTask gate = fill_task(tm, &gate_word, 1, 1);
    EXPECT_OK(ce_spawn(after(first, gate)));
    EXPECT_OK(ce_spawn(second));
    EXPECT_OK(ce_wait(spawned(fill_task(tm, &bystander_word, 1, 1))));
    EXPECT_OK(ce_spawn(gate));
    EXPECT_OK(ce_wait_all(tm));
}

TEST(read_follows_write) {
    uint32_t *words = new_words(WORDS), *copy = new_words(WORDS);
    run_with_first_delayed(tm, fill_task(tm, words, WORDS, 7), copy_task(tm, words, copy, WORDS));
    EXPECT_RAMP(copy, WORDS, 7, 0);
}

TEST(write_follows_read) {
    uint32_t *words = new_ramp(WORDS, 0, 1), *copy = new_words(WORDS);
    run_with_first_delayed(tm, copy_task(tm, words, copy, WORDS), fill_task(tm, words, WORDS, 7));
    EXPECT_RAMP(copy, WORDS, 0, 1);
    EXPECT_RAMP(words, WORDS, 7, 0);
}

TEST(write_follows_write) {
    uint32_t *words = new_words(WORDS);
    run_with_first_delayed(tm, fill_task(tm, words, WORDS, 1), fill_task(tm, words, WORDS, 2));
    EXPECT_RAMP(words, WORDS, 2, 0);
}

TEST(partial_overlaps_are_ordered) {
    const struct { size_t start, count; } seconds[] = {{0, 11}, {19, 11}, {12, 3}, {5, 20}, {10, 5}, {15, 5}};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        uint32_t words[30] = {0}, expected[30] = {0};
        run_with_first_delayed(tm, fill_task(tm, words + 10, 10, 1),
                               fill_task(tm, words + seconds[i].start, seconds[i].count, 2));
        write_ramp(expected + 10, 10, 1, 0);
        write_ramp(expected + seconds[i].start, seconds[i].count, 2, 0);
        set_context("case %zu", i);
        EXPECT_BYTES(words, expected, sizeof words);
    }
}

/* A needless dependency would show as a cycle. */
static void run_in_reverse(TaskManager *tm, HTask first, HTask second) {
    EXPECT_OK(ce_spawn(after(first, second)));
    EXPECT_OK(ce_spawn(second));
    EXPECT_OK(ce_wait_all(tm));
}

TEST(adjacent_ranges_are_independent) {
    uint32_t words[2] = {0};
    run_in_reverse(tm, fill_task(tm, words, 1, 1), fill_task(tm, words + 1, 1, 2));
    EXPECT_RAMP(words, 2, 1, 1);
}

TEST(readers_are_independent) {
    uint32_t word = 9, copies[2] = {0};
    run_in_reverse(tm, copy_task(tm, &word, copies, 1), copy_task(tm, &word, copies + 1, 1));
    EXPECT_RAMP(copies, 2, 9, 0);
}

TEST(writer_follows_many_readers) {
    uint32_t word = 0, *copies = new_words(WORDS);
    HTask gate = fill_task(tm, new_words(1), 1, 0);
    ce_spawn(after(fill_task(tm, &word, 1, 5), gate));
    for (uint32_t i = 0; i < WORDS; i++)
        ce_spawn(affine_task(tm, &word, copies + i, 1, 1, i));
    HTask writer = spawned(fill_task(tm, &word, 1, 0));
    ce_spawn(gate);
    EXPECT_OK(ce_wait(writer));
    EXPECT_RAMP(copies, WORDS, 5, 1);
}

TEST(reader_follows_many_writers) {
    uint32_t *words = new_words(WORDS), *copy = new_words(WORDS);
    for (uint32_t i = 0; i < WORDS; i++)
        ce_spawn(fill_task(tm, words + i, 1, i));
    EXPECT_OK(ce_wait(spawned(copy_task(tm, words, copy, WORDS))));
    EXPECT_RAMP(copy, WORDS, 0, 1);
}

TEST(edge_to_an_unspawned_task) {
    char journal[4] = "";
    HTask a = note_task(tm, journal, 'a'), b = note_task(tm, journal, 'b'), c = note_task(tm, journal, 'c');
    EXPECT_OK(ce_wait_for(c, b));
    EXPECT_OK(ce_wait_for(b, a));
    ce_spawn(c);
    ce_spawn(b);
    ce_spawn(a);
    EXPECT_OK(ce_wait(c));
    EXPECT_TEXT(journal, "abc");
}

TEST(edge_to_a_running_task) {
    if (skip_without_spes(tm, 1))
        return;
    atomic_int arrivals = 0, successor_runs = 0;
    HTask running = spawned(meeting_task(tm, &arrivals, 2));
    EXPECT(await_count(&arrivals, 1));
    HTask successor = spawned(after(counting_task(tm, &successor_runs), running));
    EXPECT_OK(ce_wait(spawned(placed(fill_task(tm, new_words(1), 1, 0), CE_PPE))));
    EXPECT_EQUAL(successor_runs, 0);
    arrivals++;
    EXPECT_OK(ce_wait(successor));
    EXPECT_EQUAL(successor_runs, 1);
}

/* The new tasks take over the old one's slot, and are not spawned until the edge has been passed. */
TEST(edge_to_a_long_finished_task) {
    atomic_int runs = 0;
    HTask old = spawned(counting_task(tm, &runs)), newer[WORDS];
    EXPECT_OK(ce_wait_all(tm));
    for (size_t i = 0; i < WORDS; i++)
        newer[i] = counting_task(tm, &runs);
    EXPECT_OK(ce_wait(spawned(after(counting_task(tm, &runs), old))));
    EXPECT_EQUAL(runs, 2);
    for (size_t i = 0; i < WORDS; i++)
        ce_spawn(newer[i]);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(runs, 2 + WORDS);
}

TEST(repeated_edge_is_harmless) {
    char journal[3] = "";
    HTask a = note_task(tm, journal, 'a');
    HTask b = spawned(after(after(note_task(tm, journal, 'b'), a), a));
    ce_spawn(a);
    EXPECT_OK(ce_wait(b));
    EXPECT_TEXT(journal, "ab");
}

TEST(many_successors_and_many_predecessors) {
    char(*journals)[2] = test_memory(WORDS * sizeof *journals);
    atomic_int ends = 0;
    HTask source = counting_task(tm, &ends), sink = counting_task(tm, &ends);
    for (size_t i = 0; i < WORDS; i++)
        ce_wait_for(sink, spawned(after(note_task(tm, journals[i], 'x'), source)));
    ce_spawn(sink);
    EXPECT_OK(ce_wait(spawned(counting_task(tm, &ends))));
    for (size_t i = 0; i < WORDS; i++)
        EXPECT_TEXT(journals[i], "");
    ce_spawn(source);
    EXPECT_OK(ce_wait(sink));
    for (size_t i = 0; i < WORDS; i++)
        EXPECT_TEXT(journals[i], "x");
}

TEST(long_chain_released_at_once_does_not_overflow_the_stack) {
    enum { LINKS = 100000 };
    atomic_int runs = 0;
    HTask head = counting_task(tm, &runs), tail = head;
    for (int i = 1; i < LINKS; i++)
        tail = spawned(after(counting_task(tm, &runs), tail));
    ce_spawn(head);
    EXPECT_OK(ce_wait(tail));
    EXPECT_EQUAL(runs, LINKS);
}

TEST(stale_handle_is_harmless) {
    uint32_t old_word = 0, new_word = 0;
    HTask stale = spawned(add_task(tm, &old_word, 1, 1));
    EXPECT_OK(ce_wait_all(tm));
    HTask fresh = add_task(tm, &new_word, 1, 2);
    EXPECT_ERROR(ce_set_param(stale, 1, 99), CE_ERR_USAGE, NULL, "spawned");
    EXPECT_ERROR(ce_spawn(stale), CE_ERR_USAGE, NULL, "spawned");
    EXPECT_OK(ce_wait(stale));
    EXPECT_OK(ce_wait(spawned(fresh)));
    EXPECT_EQUAL(old_word, 1);
    EXPECT_EQUAL(new_word, 2);
}
