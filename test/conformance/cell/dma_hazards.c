/* The checker's findings about commands that are pending. */
#include "rig.h"

static int get_twice_into_one_buffer(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *local = ce_ls_alloc(s, 2 * LINE);
    ce_dma_get(s, local, in_at(s, 0), LINE, 0);
    AT_FAULT(ce_dma_get(s, local + LINE - (is_wrong(s) ? 16 : 0), in_at(s, LINE), LINE, 0));
    ce_dma_wait_all(s, CE_TAG(0));
    put_now(s, local, out_at(s, 0), LINE);
    return 0;
}
CE_DEFINE_CPU_TASK(get_twice_into_one_buffer);

static int put_without_a_fence(SchedTask *s, void *rbuf, void *wbuf) {
    void *local = ce_ls_alloc(s, LINE);
    ce_dma_get(s, local, in_at(s, 0), LINE, 0);
    if (is_wrong(s))
        AT_FAULT(ce_dma_put(s, local, out_at(s, 0), LINE, 0));
    else
        ce_dma_putf(s, local, out_at(s, 0), LINE, 0);
    ce_dma_wait_all(s, CE_TAG(0));
    return 0;
}
CE_DEFINE_CPU_TASK(put_without_a_fence);

static int get_over_a_put(SchedTask *s, void *rbuf, void *wbuf) {
    void *local = ce_ls_alloc(s, LINE);
    get_now(s, local, in_at(s, 0), LINE);
    ce_dma_put(s, local, out_at(s, 0), LINE, 1);
    if (!is_wrong(s))
        ce_dma_wait_all(s, CE_TAG(1));
    AT_FAULT(ce_dma_get(s, local, in_at(s, LINE), LINE, 2));
    ce_dma_wait_all(s, UINT32_MAX);
    return 0;
}
CE_DEFINE_CPU_TASK(get_over_a_put);

TEST(checker_finds_unordered_transfers_that_overlap_in_the_store) {
    check_twins(tm, CE_TASK(get_twice_into_one_buffer), "overlap");
    check_twins(tm, CE_TASK(put_without_a_fence), "overlap");
    check_twins(tm, CE_TASK(get_over_a_put), "overlap");
}

/* The corrected twin's puts share their source, which is no hazard. */
static int put_twice_to_one_place(SchedTask *s, void *rbuf, void *wbuf) {
    void *local = ce_ls_alloc(s, LINE);
    get_now(s, local, in_at(s, 0), LINE);
    ce_dma_put(s, local, out_at(s, 0), LINE, 0);
    AT_FAULT(ce_dma_put(s, local, out_at(s, LINE - (is_wrong(s) ? 16 : 0)), LINE, 0));
    ce_dma_wait_all(s, CE_TAG(0));
    return 0;
}
CE_DEFINE_CPU_TASK(put_twice_to_one_place);

/* The corrected twin reads between the list's elements. */
static int read_back_a_list(SchedTask *s, void *rbuf, void *wbuf) {
    void *source = ce_ls_alloc(s, 2 * LINE), *target = ce_ls_alloc(s, LINE);
    ce_dma_element list[] = {{out_at(s, 0), LINE}, {out_at(s, 2 * LINE), LINE}};
    get_now(s, source, in_at(s, 0), 2 * LINE);
    ce_dma_put_list(s, source, list, COUNT_OF(list), 0, CE_UNORDERED);
    AT_FAULT(ce_dma_get(s, target, out_at(s, is_wrong(s) ? 2 * LINE : LINE), LINE, 0));
    ce_dma_wait_all(s, CE_TAG(0));
    return 0;
}
CE_DEFINE_CPU_TASK(read_back_a_list);

TEST(checker_finds_unordered_transfers_that_overlap_in_main_memory) {
    check_twins(tm, CE_TASK(put_twice_to_one_place), "overlap");
    check_twins(tm, CE_TASK(read_back_a_list), "overlap");
}

static int fence_on_another_tag(SchedTask *s, void *rbuf, void *wbuf) {
    void *local = ce_ls_alloc(s, LINE);
    ce_dma_get(s, local, in_at(s, 0), LINE, 5);
    AT_FAULT(ce_dma_putf(s, local, out_at(s, 0), LINE, is_wrong(s) ? 6 : 5));
    ce_dma_wait_all(s, UINT32_MAX);
    return 0;
}
CE_DEFINE_CPU_TASK(fence_on_another_tag);

static int fence_for_a_barrier(SchedTask *s, void *rbuf, void *wbuf) {
    void *first = ce_ls_alloc(s, LINE), *second = ce_ls_alloc(s, LINE);
    ce_dma_get(s, first, in_at(s, 0), LINE, 0);
    if (is_wrong(s))
        ce_dma_getf(s, second, in_at(s, LINE), LINE, 0);
    else
        ce_dma_getb(s, second, in_at(s, LINE), LINE, 0);
    AT_FAULT(ce_dma_put(s, first, out_at(s, 0), LINE, 0));
    ce_dma_wait_all(s, CE_TAG(0));
    return 0;
}
CE_DEFINE_CPU_TASK(fence_for_a_barrier);

/* A barrier holds later commands behind the earlier ones, but not behind itself. */
static int follow_the_barrier_itself(SchedTask *s, void *rbuf, void *wbuf) {
    void *local = ce_ls_alloc(s, LINE);
    ce_dma_getb(s, local, in_at(s, 0), LINE, 0);
    if (is_wrong(s))
        AT_FAULT(ce_dma_put(s, local, out_at(s, 0), LINE, 0));
    else
        ce_dma_putf(s, local, out_at(s, 0), LINE, 0);
    ce_dma_wait_all(s, CE_TAG(0));
    return 0;
}
CE_DEFINE_CPU_TASK(follow_the_barrier_itself);

TEST(fences_and_barriers_order_no_more_than_they_promise) {
    check_twins(tm, CE_TASK(fence_on_another_tag), "overlap");
    check_twins(tm, CE_TASK(fence_for_a_barrier), "overlap");
    check_twins(tm, CE_TASK(follow_the_barrier_itself), "overlap");
}

static int store_under_a_put(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *local = ce_ls_alloc(s, LINE);
    get_now(s, local, in_at(s, 0), LINE);
    AT_FAULT(ce_dma_put(s, local, out_at(s, 0), LINE, 0));
    if (!is_wrong(s))
        ce_dma_wait_all(s, CE_TAG(0));
    local[LINE - 1] = 0;
    ce_dma_wait_all(s, CE_TAG(0));
    return 0;
}
CE_DEFINE_CPU_TASK(store_under_a_put);

TEST(checker_finds_a_store_into_the_source_of_a_pending_put) {
    check_twins(tm, CE_TASK(store_under_a_put), "pending");
}

static int store_under_a_get(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *local = ce_ls_alloc(s, LINE);
    AT_FAULT(ce_dma_get(s, local, in_at(s, 0), LINE, 0));
    if (!is_wrong(s))
        ce_dma_wait_all(s, CE_TAG(0));
    local[LINE / 2] = 0;
    ce_dma_wait_all(s, CE_TAG(0));
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(store_under_a_get);

TEST(checker_finds_a_store_into_the_target_of_a_pending_get) {
    if (!skip_under_asan())
        check_twins(tm, CE_TASK(store_under_a_get), "pending");
}

static int end_before_a_put(SchedTask *s, void *rbuf, void *wbuf) {
    void *local = ce_ls_alloc(s, LINE);
    get_now(s, local, in_at(s, 0), LINE);
    AT_FAULT(ce_dma_put(s, local, out_at(s, 0), LINE, 2));
    ce_dma_wait_all(s, is_wrong(s) ? 2 : CE_TAG(2));
    return 0;
}
CE_DEFINE_CPU_TASK(end_before_a_put);

static int end_before_a_get(SchedTask *s, void *rbuf, void *wbuf) {
    copy_first_line(s);
    void *local = ce_ls_alloc(s, LINE);
    AT_FAULT(ce_dma_get(s, local, in_at(s, LINE), LINE, 0));
    if (!is_wrong(s))
        ce_dma_wait_all(s, CE_TAG(0));
    return 0;
}
CE_DEFINE_CPU_TASK(end_before_a_get);

TEST(checker_finds_a_task_that_ends_with_transfers_pending) {
    check_twins(tm, CE_TASK(end_before_a_put), "pending");
    check_twins(tm, CE_TASK(end_before_a_get), "pending");
}

TEST(with_the_checker_off_hazards_pass) {
    TaskManager *unchecked = open_manager((ce_options){.unchecked = true});
    run_rig(unchecked, CE_TASK(put_without_a_fence), true);
    run_rig(unchecked, CE_TASK(store_under_a_put), true);
    run_rig(unchecked, CE_TASK(end_before_a_get), true);
    Rig rig = run_rig(unchecked, CE_TASK(put_without_a_fence), false);
    EXPECT_BYTES(rig.out, rig.in, LINE);
    EXPECT_OK(ce_close(unchecked));
}
