/* When bytes return to the host, and what the host may then do with them. */
#include "support.h"

#include <stdlib.h>

TEST(next_task_sees_an_input_that_the_host_changed_after_a_wait) {
    uint32_t *in = new_words(WORDS), *out = new_words(WORDS);
    for (uint32_t round = 1; round <= 4; round++) {
        write_ramp(in, WORDS, round, 1);
        HTask t = spawned(copy_task(tm, in, out, WORDS));
        EXPECT_OK(round % 2 ? ce_wait(t) : ce_wait_all(tm));
        EXPECT_RAMP(out, WORDS, round, 1);
    }
}

TEST(next_task_sees_an_output_that_the_host_changed_after_a_wait) {
    uint32_t *words = new_words(WORDS);
    EXPECT_OK(ce_wait(spawned(add_task(tm, words, WORDS, 1))));
    write_ramp(words, WORDS, 50, 1);
    EXPECT_OK(ce_wait(spawned(add_task(tm, words, WORDS, 1))));
    EXPECT_RAMP(words, WORDS, 51, 1);
}

TEST(wait_returns_the_bytes_of_all_predecessors) {
    uint32_t *first = new_words(WORDS), *second = new_words(WORDS), *aside = new_words(WORDS);
    HTask by_edge = spawned(fill_task(tm, aside, WORDS, 9));
    ce_spawn(fill_task(tm, first, WORDS, 1));
    ce_spawn(affine_task(tm, first, second, WORDS, 2, 0));
    EXPECT_OK(ce_wait(spawned(after(copy_task(tm, second, new_words(WORDS), WORDS), by_edge))));
    EXPECT_RAMP(first, WORDS, 1, 0);
    EXPECT_RAMP(second, WORDS, 2, 0);
    EXPECT_RAMP(aside, WORDS, 9, 0);
}

TEST(several_waits_together_return_a_shared_input) {
    uint32_t *shared = new_words(WORDS), *out = new_words(WORDS);
    ce_spawn(fill_task(tm, shared, WORDS, 1));
    HTask one = spawned(copy_task(tm, shared, new_words(WORDS), WORDS));
    HTask other = spawned(copy_task(tm, shared, new_words(WORDS), WORDS));
    EXPECT_OK(ce_wait(other));
    EXPECT_OK(ce_wait(one));
    EXPECT_RAMP(shared, WORDS, 1, 0);
    write_ramp(shared, WORDS, 2, 0);
    EXPECT_OK(ce_wait(spawned(copy_task(tm, shared, out, WORDS))));
    EXPECT_RAMP(out, WORDS, 2, 0);
}

TEST(part_of_a_buffer_returns_while_a_task_holds_the_rest) {
    enum { HALF = WORDS / 2 };
    uint32_t *words = new_words(WORDS);
    HTask gate = fill_task(tm, new_words(1), 1, 0), whole = spawned(fill_task(tm, words, WORDS, 1));
    ce_spawn(after(add_task(tm, words + HALF, HALF, 1), gate));
    EXPECT_OK(ce_wait(whole));
    EXPECT_RAMP(words, HALF, 1, 0);
    write_ramp(words, HALF, 7, 0);
    ce_spawn(gate);
    EXPECT_OK(ce_wait(spawned(add_task(tm, words, WORDS, 10))));
    EXPECT_RAMP(words, HALF, 17, 0);
    EXPECT_RAMP(words + HALF, HALF, 12, 0);
}

TEST(later_waits_do_not_write_returned_bytes_again) {
    uint32_t *words = new_words(WORDS);
    HTask t = spawned(fill_task(tm, words, WORDS, 1));
    EXPECT_OK(ce_wait(t));
    write_ramp(words, WORDS, 2, 0);
    EXPECT_OK(ce_wait(t));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(words, WORDS, 2, 0);
}

static void check_fresh_buffer(TaskManager *tm, uint32_t *words, uint32_t count) {
    if (!EXPECT(words != NULL))
        return;
    write_ramp(words, count, count, 1);
    EXPECT_OK(ce_wait(spawned(add_task(tm, words, count, 1))));
    EXPECT_RAMP(words, count, count + 1, 1);
}

TEST(freed_addresses_come_back_as_new_buffers) {
    for (uint32_t round = 0; round < 20; round++) {
        uint32_t count = 100 + round % 3, *from_malloc = malloc(count * WORD);
        uint32_t *from_ceria = ce_allocate(tm, count * WORD);
        check_fresh_buffer(tm, from_malloc, count);
        check_fresh_buffer(tm, from_ceria, count);
        free(from_malloc);
        EXPECT_OK(ce_free(tm, from_ceria));
    }
}

TEST(allocations_are_aligned_to_128_bytes) {
    for (size_t bytes = 1; bytes < 1000000; bytes *= 7) {
        void *memory[] = {ce_allocate(tm, bytes), ce_allocate_scratch(tm, bytes)};
        for (size_t i = 0; i < COUNT_OF(memory); i++) {
            EXPECT(memory[i] && (uintptr_t)memory[i] % 128 == 0);
            EXPECT_OK(ce_free(tm, memory[i]));
        }
    }
}

TEST(impossible_allocation_returns_null_with_a_reason) {
    EXPECT(ce_allocate(tm, SIZE_MAX) == NULL);
    EXPECT_CONTAINS(ce_error(tm), "memory");
    EXPECT(ce_allocate_scratch(tm, SIZE_MAX - 1) == NULL);
}

TEST(free_waits_for_the_tasks_that_declared_the_allocation) {
    uint32_t *words = ce_allocate(tm, WORDS * WORD), *out = new_words(WORDS);
    atomic_int runs = 0;
    ce_spawn(fill_task(tm, words, WORDS, 3));
    ce_spawn(copy_task(tm, words, out, WORDS));
    HTask reader = placed(counting_task(tm, &runs), CE_PPE);
    ce_set_input(reader, 0, words + 5, WORD);
    ce_spawn(reader);
    EXPECT_OK(ce_free(tm, words));
    EXPECT_EQUAL(runs, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_RAMP(out, WORDS, 3, 0);
}

TEST(free_takes_null_and_refuses_foreign_memory) {
    EXPECT_OK(ce_free(tm, NULL));
    EXPECT_ERROR(ce_free(tm, new_words(WORDS) + WORDS / 2), CE_ERR_USAGE, "ce_free", NULL);
}

TEST(scratch_passes_between_workers_and_across_waits) {
    uint32_t *scratch = ce_allocate_scratch(tm, WORDS * WORD), *out = new_words(WORDS);
    EXPECT_OK(ce_wait(spawned(copy_task(tm, new_ramp(WORDS, 0, 1), scratch, WORDS))));
    ce_spawn(placed(add_task(tm, scratch, WORDS, 10), CE_PPE));
    EXPECT_OK(ce_wait_all(tm));
    ce_spawn(add_task(tm, scratch, WORDS, 100));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_OK(ce_wait(spawned(copy_task(tm, scratch, out, WORDS))));
    EXPECT_RAMP(out, WORDS, 110, 1);
    EXPECT_OK(ce_free(tm, scratch));
}

/* Memory that was scratch must come back to the host again once it is ordinary. */
TEST(freed_scratch_leaves_no_trace) {
    uint32_t *scratch = ce_allocate_scratch(tm, WORDS * WORD);
    ce_spawn(fill_task(tm, scratch, WORDS, 1));
    EXPECT_OK(ce_free(tm, scratch));
    uint32_t *ordinary = ce_allocate(tm, WORDS * WORD);
    check_fresh_buffer(tm, ordinary, WORDS);
    EXPECT_OK(ce_free(tm, ordinary));
}
