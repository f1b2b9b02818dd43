/* How often bytes move between the host and a device. Backends that use host memory move none. */
#include "support.h"

enum { BYTES = WORDS * WORD };

/* Expects so many whole buffers to have moved since `mark`, and moves the mark to now. */
static void expect_moved(Site site, TaskManager *tm, ce_stats *mark, int uploads, int downloads) {
    ce_stats now = ce_get_stats(tm);
    int64_t up = has_gpu(tm) ? uploads : 0, down = has_gpu(tm) ? downloads : 0;
    site.expression = "uploads";
    expect_equal(site, (int64_t)(now.uploads - mark->uploads), up);
    expect_equal(site, (int64_t)(now.upload_bytes - mark->upload_bytes), up * BYTES);
    site.expression = "downloads";
    expect_equal(site, (int64_t)(now.downloads - mark->downloads), down);
    expect_equal(site, (int64_t)(now.download_bytes - mark->download_bytes), down * BYTES);
    *mark = now;
}

#define EXPECT_MOVED(tm, mark, uploads, downloads) expect_moved(SITE(""), tm, mark, uploads, downloads)

static HTask spawn_chain(TaskManager *tm, uint32_t *words, int links) {
    HTask last = spawned(on_gpu(add_task(tm, words, WORDS, 1)));
    for (int i = 1; i < links; i++)
        last = spawned(on_gpu(add_task(tm, words, WORDS, 1)));
    return last;
}

TEST(hundred_chained_tasks_make_one_upload_and_one_download) {
    uint32_t *words = new_ramp(WORDS, 0, 1);
    ce_stats mark = ce_get_stats(tm);
    spawn_chain(tm, words, 100);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_MOVED(tm, &mark, 1, 1);
    EXPECT_RAMP(words, WORDS, 100, 1);
}

TEST(overwrite_saves_the_upload) {
    uint32_t *words = new_words(WORDS);
    ce_stats mark = ce_get_stats(tm);
    ce_spawn(on_gpu(fill_task(tm, words, WORDS, 1)));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_MOVED(tm, &mark, 1, 1);
    ce_spawn(on_gpu(overwriting(fill_task(tm, words, WORDS, 2))));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_MOVED(tm, &mark, 0, 1);
    EXPECT_RAMP(words, WORDS, 2, 0);
}

TEST(overwrite_of_slices_that_cover_the_buffer_saves_the_upload) {
    uint32_t *words = new_words(WORDS);
    ce_stats mark = ce_get_stats(tm);
    HTask t = on_gpu(overwriting(fill_task(tm, words, WORDS, 2)));
    ce_slice_output(t, 0, ce_elements(WORD));
    ce_iterate(t, WORDS, 1, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_MOVED(tm, &mark, 0, 1);
    EXPECT_RAMP(words, WORDS, 2, 0);
}

TEST(shared_input_goes_up_once_and_never_comes_back) {
    uint32_t *in = new_ramp(WORDS, 0, 1), *out = new_words(WORDS);
    ce_stats mark = ce_get_stats(tm);
    for (uint32_t term = 1; term <= 10; term++)
        ce_spawn(on_gpu(overwriting(affine_task(tm, in, out, WORDS, 1, term))));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_MOVED(tm, &mark, 1, 1);
    EXPECT_RAMP(out, WORDS, 10, 1);
}

TEST(waiting_on_one_chain_leaves_another_on_the_device) {
    uint32_t *awaited = new_words(WORDS), *other = new_words(WORDS);
    ce_stats mark = ce_get_stats(tm);
    spawn_chain(tm, other, 10);
    EXPECT_OK(ce_wait(spawn_chain(tm, awaited, 10)));
    EXPECT_RAMP(awaited, WORDS, 10, 0);
    spawn_chain(tm, other, 10);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_MOVED(tm, &mark, 2, 2);
    EXPECT_RAMP(other, WORDS, 20, 0);
}

TEST(cpu_reader_in_a_chain_leaves_the_device_copy_valid) {
    uint32_t *words = new_words(WORDS), *halfway = new_words(WORDS);
    ce_stats mark = ce_get_stats(tm);
    spawn_chain(tm, words, 10);
    ce_spawn(placed(copy_task(tm, words, halfway, WORDS), CE_PPE));
    spawn_chain(tm, words, 10);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_MOVED(tm, &mark, 1, 2);
    EXPECT_RAMP(halfway, WORDS, 10, 0);
    EXPECT_RAMP(words, WORDS, 20, 0);
}

TEST(scratch_never_moves) {
    uint32_t *scratch = ce_allocate_scratch(tm, BYTES), *out = new_words(WORDS);
    ce_stats mark = ce_get_stats(tm);
    ce_spawn(on_gpu(overwriting(fill_task(tm, scratch, WORDS, 1))));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_OK(ce_wait(spawn_chain(tm, scratch, 3)));
    ce_spawn(on_gpu(overwriting(copy_task(tm, scratch, out, WORDS))));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_OK(ce_free(tm, scratch));
    EXPECT_MOVED(tm, &mark, 0, 1);
    EXPECT_RAMP(out, WORDS, 4, 0);
}

static void acquire_and_run_again(TaskManager *tm, uint32_t *words, ce_access access) {
    EXPECT_OK(ce_acquire(tm, words, access));
    EXPECT_OK(ce_release(tm, words));
    spawn_chain(tm, words, 1);
    EXPECT_OK(ce_wait_all(tm));
}

TEST(kept_buffer_moves_only_when_acquired) {
    uint32_t *words = new_words(WORDS);
    ce_stats mark = ce_get_stats(tm);
    EXPECT_OK(ce_keep(tm, words, BYTES));
    EXPECT_OK(ce_wait(spawn_chain(tm, words, 1)));
    spawn_chain(tm, words, 1);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_MOVED(tm, &mark, 1, 0);
    acquire_and_run_again(tm, words, CE_READ);
    EXPECT_MOVED(tm, &mark, 0, 1);
    acquire_and_run_again(tm, words, CE_READ_WRITE);
    EXPECT_MOVED(tm, &mark, 1, 1);
    EXPECT_OK(ce_unkeep(tm, words));
    EXPECT_MOVED(tm, &mark, 0, 1);
    EXPECT_RAMP(words, WORDS, 4, 0);
}
