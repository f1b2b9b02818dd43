/* The software cache: what it returns, what it evicts and what it refuses. */
#include "rig.h"

enum { SEGMENT = 256 };

static const uint8_t *read_segment(const SchedTask *s, ce_cache *cache, int segment) {
    return ce_cache_read(s, cache, in_at(s, segment * SEGMENT), 1);
}

static int visit_segments(SchedTask *s, void *rbuf, void *wbuf) {
    static const int visits[] = {0, 1, 2, 0, 3, 0, 2, 1, 0, 3};
    ce_cache *cache = ce_cache_open(s, SEGMENT, 3);
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        read_segment(s, cache, visits[i]);
        notes_of(s, wbuf)[i] = (int64_t)ce_cache_misses(cache);
    }
    return 0;
}
CE_DEFINE_CPU_TASK(visit_segments);

/* First in, first out would miss the sixth visit. */
TEST(the_cache_evicts_the_segment_used_least_recently) {
    EXPECT_NOTES(run_rig(tm, CE_TASK(visit_segments), 0), 1, 2, 3, 3, 4, 4, 4, 5, 5, 6);
}

static size_t scattered(size_t i, size_t bytes) {
    return i * 7919 % bytes;
}

static int gather_bytes(SchedTask *s, void *rbuf, void *wbuf) {
    ce_cache *cache = ce_cache_open(s, (size_t)ce_get_param(s, 0), 4);
    uint8_t *out = ce_get_output(s, wbuf, 0);
    size_t from = scattered((size_t)s->x, (size_t)ce_get_param(s, 1));
    *out = *(const uint8_t *)ce_cache_read(s, cache, in_at(s, (int64_t)from), 1);
    return 0;
}
CE_DEFINE_CPU_TASK(gather_bytes);

static void check_gather(TaskManager *tm, const uint8_t *table, size_t bytes, int segment_bytes) {
    enum { PICKS = 300 };
    uint8_t *out = test_memory(PICKS), expected[PICKS];
    for (size_t i = 0; i < PICKS; i++)
        expected[i] = table[scattered(i, bytes)];
    HTask t = task_writing(tm, CE_TASK(gather_bytes), out, PICKS);
    ce_slice_output(t, 0, ce_elements(1));
    ce_set_input(t, 0, table, bytes);
    ce_remote_input(t, 0);
    ce_set_param(t, 0, segment_bytes);
    ce_set_param(t, 1, (int64_t)bytes);
    set_context("%zu bytes in segments of %d", bytes, segment_bytes);
    EXPECT_OK(ce_iterate(t, PICKS, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_BYTES(out, expected, PICKS);
}

TEST(the_cache_gathers_from_a_table_at_any_address) {
    Rig rig = new_rig();
    for (int segment_bytes = 16; segment_bytes <= CE_DMA_MAX_BYTES; segment_bytes *= 32) {
        check_gather(tm, rig.in, RIG_BYTES, segment_bytes);
        check_gather(tm, rig.in + 3, 101, segment_bytes);
    }
}

TEST(the_cache_does_not_outlive_its_task) {
    Rig rig = new_rig();
    for (int round = 0; round < 3; round++, rig.in[0]++)
        check_gather(tm, rig.in, 1, SEGMENT);
}

static int share_a_cache(SchedTask *s, void *rbuf, void *wbuf) {
    ce_cache *cache = ce_cache_open(s, SEGMENT, 2);
    read_segment(s, cache, 0);
    notes_of(s, wbuf)[s->x] = (int64_t)ce_cache_misses(cache);
    read_segment(s, cache, 1);
    return 0;
}
CE_DEFINE_CPU_TASK(share_a_cache);

TEST(indices_that_run_in_a_row_share_the_cache) {
    Rig rig = new_rig();
    EXPECT_OK(ce_iterate(on_last_spe(tm, rig_task(tm, CE_TASK(share_a_cache), rig)), 4, 1, 1));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_NOTES(rig, 1, 2, 2, 2);
}

static const struct {
    size_t segment_bytes, segments;
    ce_status status;
    const char *rule;
} bad_caches[] = {{48, 2, CE_ERR_TASK, "power of two"},
                  {8, 2, CE_ERR_TASK, "power of two"},
                  {2 * CE_DMA_MAX_BYTES, 2, CE_ERR_TASK, "power of two"},
                  {SEGMENT, 0, CE_ERR_TASK, "segment"},
                  {CE_DMA_MAX_BYTES, 16, CE_ERR_MEMORY, "store"},
                  {SEGMENT, SIZE_MAX / SEGMENT + 2, CE_ERR_TASK, "size"}};

static int open_a_bad_cache(SchedTask *s, void *rbuf, void *wbuf) {
    size_t segment_bytes = is_wrong(s) ? bad_caches[ce_get_param(s, 1)].segment_bytes : SEGMENT;
    size_t segments = is_wrong(s) ? bad_caches[ce_get_param(s, 1)].segments : 1;
    ce_cache *cache = AT_FAULT(ce_cache_open(s, segment_bytes, segments));
    put_now(s, read_segment(s, cache, 0), out_at(s, 0), LINE);
    return 0;
}
CE_DEFINE_CPU_TASK(open_a_bad_cache);

TEST(a_cache_has_legal_segments_that_fit) {
    for (int i = 0; i < (int)COUNT_OF(bad_caches); i++)
        check_twin_variant(tm, CE_TASK(open_a_bad_cache), i, bad_caches[i].status, bad_caches[i].rule);
}

static int read_past_an_edge(SchedTask *s, void *rbuf, void *wbuf) {
    ce_cache *cache = ce_cache_open(s, LINE, 2);
    int64_t offset = is_wrong(s) ? ce_get_param(s, 1) : LINE - 4;
    AT_FAULT(ce_cache_read(s, cache, in_at(s, offset), 4));
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(read_past_an_edge);

TEST(a_cached_read_stays_in_one_segment_and_in_its_entry) {
    check_twin_variant(tm, CE_TASK(read_past_an_edge), LINE - 3, CE_ERR_TASK, "segment");
    check_twin_variant(tm, CE_TASK(read_past_an_edge), RIG_BYTES, CE_ERR_TASK, "declared");
}

static int open_a_second_cache(SchedTask *s, void *rbuf, void *wbuf) {
    ce_cache *first = ce_cache_open(s, SEGMENT, 2);
    ce_cache *second = AT_FAULT(ce_cache_open(s, SEGMENT, 2 + is_wrong(s)));
    return first == second ? copy_first_line(s) : 1;
}
CE_DEFINE_CPU_TASK(open_a_second_cache);

TEST(a_task_has_one_cache) {
    check_twins(tm, CE_TASK(open_a_second_cache), "one cache");
}
