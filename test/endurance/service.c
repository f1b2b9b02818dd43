/* A program that runs for ever, and waits only for single tasks. */
#include "conformance/support.h"

#include <malloc.h>

static int64_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

enum { BATCH = 50, BATCHES = 100 };

/* Each request has words that no earlier one had, and a reader that nobody waits for. */
static bool serve(TaskManager *tm, const uint32_t *shared, uint32_t *words) {
    int where = ce_get_info(tm).ranks > 1 ? CE_RANK(1) : CE_GPU_ANY;
    for (int batch = 0; batch < BATCHES; batch++) {
        HTask replies[BATCH];
        for (size_t i = 0; i < BATCH; i++) {
            replies[i] = spawned(placed(affine_task(tm, shared, words + 2 * i, 1, 2, 1), where));
            ce_spawn(placed(copy_task(tm, words + 2 * i, words + 2 * i + 1, 1), where));
        }
        for (size_t i = BATCH; i-- > 0;)
            if (ce_wait(replies[i]) != CE_OK || words[2 * i] != 2 * *shared + 1)
                return false;
        words += 2 * BATCH;
    }
    return true;
}

/* A leak shows in every round, but a cache that fills only in some. */
TEST(service_that_waits_only_for_single_tasks_stops_growing) {
    enum { MOST_ROUNDS = 8, TASKS = 2 * BATCH * BATCHES, SPARE_BYTES_A_TASK = 8 };
    uint32_t *shared = new_ramp(1, 20, 0), *words = new_words((size_t)MOST_ROUNDS * TASKS);
    TaskManager *own = open_manager((ce_options){0});
    int64_t growth = INT64_MAX;
    for (size_t round = 0; round < MOST_ROUNDS && growth >= TASKS * SPARE_BYTES_A_TASK; round++) {
        int64_t before = heap_bytes();
        EXPECT(serve(own, shared, words + round * TASKS));
        growth = heap_bytes() - before;
    }
    set_context("the heap grew by %lld bytes", (long long)growth);
    EXPECT(growth < TASKS * SPARE_BYTES_A_TASK);
    EXPECT_OK(ce_close(own));
}
