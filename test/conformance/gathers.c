/* Inputs that a body reads through ce_gather, which need not fit a local store. */
#include "support.h"

CE_EXTERN_TASK(look_up);

enum { ROWS = 2, TRIPLE = 3 * WORD };

/* The table is a ramp, so triple k sums to 9 k + 3. Returns the bytes that went into local stores. */
static uint64_t check_look_ups(TaskManager *tm, uint32_t triples, uint32_t step) {
    uint32_t *sums = new_words(ROWS * WORDS);
    uint64_t before = ce_get_stats(tm).dma_get_bytes;
    HTask t = task_writing(tm, CE_TASK(look_up), sums, ROWS * WORDS * WORD);
    ce_slice_output(t, 0, slice_per_index(WORD, WORDS, ROWS));
    ce_set_input(t, 0, new_ramp(3 * ROWS * triples, 0, 1), ROWS * triples * TRIPLE);
    ce_slice_input(t, 0, ce_rows(triples * TRIPLE));
    ce_gather_input(t, 0);
    ce_set_input(t, 1, new_ramp(WORDS, 0, step), WORDS * WORD);
    ce_slice_input(t, 1, ce_elements(WORD));
    if (step % 2)
        ce_gather_input(t, 1);
    ce_iterate(t, WORDS, ROWS, 1);
    EXPECT_OK(ce_wait_all(tm));
    for (uint32_t y = 0; y < ROWS; y++)
        EXPECT_RAMP(sums + y * WORDS, WORDS, 9 * y * triples + 3, 9 * step);
    return ce_get_stats(tm).dma_get_bytes - before;
}

TEST(gathers_read_a_table_that_fits) {
    check_look_ups(tm, WORDS, 1);
}

TEST(gathers_fetch_only_what_they_read_of_a_large_table) {
    enum { TRIPLES = 100 * WORDS };
    for (uint32_t step = 98; step < 100; step++) {
        uint64_t fetched = check_look_ups(tm, TRIPLES, step);
        if (backend_is("cell"))
            EXPECT(fetched > ROWS * WORDS * TRIPLE && fetched < TRIPLES * TRIPLE / 2);
    }
}
