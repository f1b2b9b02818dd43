/* Very many managers, and very many tasks. */
#include "scale.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>

static int count_entries(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder))
        count++;
    EXPECT(folder && closedir(folder) == 0);
    return count;
}

static int count_lines(const char *path) {
    FILE *file = fopen(path, "re");
    int count = 0;
    for (int letter; file && (letter = getc(file)) != EOF;)
        count += letter == '\n';
    EXPECT(file && fclose(file) == 0);
    return count;
}

struct holdings {
    int threads, descriptors, mappings;
    int64_t heap_bytes;
};

static struct holdings holdings(void) {
    struct mallinfo2 heap = mallinfo2();
    return (struct holdings){count_entries("/proc/self/task"), count_entries("/proc/self/fd"),
                             count_lines("/proc/self/maps"), (int64_t)(heap.uordblks + heap.hblkhd)};
}

/* Each manager would compile a kernel again, so the tasks stay off the devices. */
static bool live_and_close(int round) {
    TaskManager *opened = open_manager((ce_options){.trace = round % 100 ? "" : "/dev/null"});
    uint32_t *word = ce_allocate(opened, WORD), copy = 0;
    int place = has_stores(opened) ? CE_ANY : ce_get_info(opened).spes ? CE_SPE(0) : CE_PPE;
    ce_spawn(placed(fill_task(opened, word, 1, 7), place));
    ce_spawn(placed(copy_task(opened, word, &copy, 1), place));
    return ce_close(opened) == CE_OK && copy == 7;
}

/* glibc keeps some stacks, arenas and small blocks for reuse. A leak in each round would be far past that. */
TEST(managers_leave_no_memory_thread_or_descriptor) {
    enum { WARM_UP_ROUNDS = 100, SPARE_MAPPINGS = 100, LEAST_BLOCK_BYTES = 32 };
    int rounds = scaled(10000), round = 0;
    while (round < WARM_UP_ROUNDS && live_and_close(round))
        round++;
    struct holdings before = holdings();
    while (round < WARM_UP_ROUNDS + rounds && live_and_close(round))
        round++;
    EXPECT_EQUAL(round, WARM_UP_ROUNDS + rounds);
    struct holdings after = holdings();
    for (int looks = 0; looks < 1000 && after.threads > before.threads; looks++)
        after = holdings(); /* a joined thread stays listed for a moment */
    EXPECT(after.threads <= before.threads);
    EXPECT_EQUAL(after.descriptors, before.descriptors);
    EXPECT(after.mappings < before.mappings + SPARE_MAPPINGS);
    set_context("the heap grew by %lld bytes", (long long)(after.heap_bytes - before.heap_bytes));
    EXPECT(after.heap_bytes - before.heap_bytes < rounds * LEAST_BLOCK_BYTES * 3 / 4);
}

static void check_chain(TaskManager *tm, bool head_fails) {
    int links = scaled(1000000);
    atomic_int runs = 0;
    HTask head = head_fails ? failing_task(tm, new_words(1), 1, 0) : counting_task(tm, &runs), tail = head;
    for (int i = 1; i < links; i++)
        tail = spawned(after(counting_task(tm, &runs), tail));
    ce_spawn(head);
    EXPECT_EQUAL(ce_wait(tail), head_fails ? CE_ERR_TASK : CE_OK);
    EXPECT_EQUAL(runs, head_fails ? 0 : links);
}

TEST(chain_of_a_million_runs_or_is_skipped_without_a_deep_stack) {
    check_chain(tm, false);
    check_chain(tm, true);
}

enum listener { NOBODY, OWN_WAIT, OTHER_THREAD };

static void *wait_for_all(void *tm) {
    (void)!ce_wait_all(tm);
    return NULL;
}

static void keep_failing(TaskManager *tm, enum listener listener, uint32_t *words, int rounds) {
    for (int round = 0; round < rounds; round++) {
        ce_spawn(failing_task(tm, words, 1, 0));
        HTask skipped = spawned(add_task(tm, words, 1, 1));
        HTask refused = ce_create_task(tm, CE_TASK(fill));
        ce_set_output(refused, 0, NULL, WORD);
        ce_spawn(refused);
        if (listener == OWN_WAIT)
            EXPECT(ce_wait(skipped) != CE_OK && ce_wait(refused) != CE_OK);
        else if (listener == OTHER_THREAD && round % 500 == 0)
            run_in_thread(wait_for_all, tm);
    }
}

TEST(service_that_keeps_failing_stops_growing) {
    enum { ROUNDS = 10000, SPARE_BYTES = 2 << 20 }; /* each round's records would take over 1,500 bytes */
    if (skip_if(!backend_is("ppe"), "with workers, the records in use depend on timing"))
        return;
    for (enum listener listener = NOBODY; listener <= OTHER_THREAD; listener++) {
        TaskManager *own = open_manager((ce_options){.window = 256});
        uint32_t words[1] = {0};
        keep_failing(own, listener, words, 2 * ROUNDS); /* until each thread's cache of records is full */
        int64_t before = holdings().heap_bytes;
        keep_failing(own, listener, words, ROUNDS);
        int64_t growth = holdings().heap_bytes - before;
        set_context("listener %d: the heap grew by %lld bytes", listener, (long long)growth);
        EXPECT(growth < SPARE_BYTES);
        EXPECT_EQUAL(ce_wait_all(own) == CE_OK, listener == OWN_WAIT);
        EXPECT_OK(ce_close(own));
    }
}
