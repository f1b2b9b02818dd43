/* Rare combinations of features, each of which is easy to get silently wrong. */
#include "support.h"

#include <time.h>

static void nap_ms(long ms) {
    (void)nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL);
}

TEST(a_flip_onto_another_input_is_refused) {
    uint32_t *a = new_ramp(WORDS, 1, 0), *b = new_ramp(WORDS, 2, 0);
    HTask t = copy_task(tm, a, b, WORDS);
    ce_set_input(t, 1, b, WORDS * WORD);
    ce_set_output(t, 1, a, WORDS * WORD);
    ce_flip(t);
    EXPECT_REFUSED(tm, ce_spawn(t), "affine", "overlaps");
}

/* With the wait in ce_free, that many children make the scope due for a sweep, which leaves it empty. */
enum { SWEPT_CHILDREN = 127 };

static int fill_then_free(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    TaskManager *tm = ce_manager(s);
    uint32_t *words = pointer_param(s);
    uint64_t goal = ce_get_stats(tm).gpu_tasks + SWEPT_CHILDREN;
    for (size_t i = 0; i < SWEPT_CHILDREN; i++)
        ce_spawn(on_gpu(fill_task(tm, words + i, 1, 7)));
    while (ce_get_stats(tm).gpu_tasks < goal)
        nap_ms(1);
    nap_ms(50);
    return (int)ce_free(tm, ce_allocate(tm, 1));
}
CE_DEFINE_HOST_TASK(fill_then_free);

TEST(bytes_of_swept_children_come_home_when_the_parent_ends) {
    if (skip_without_gpu(tm))
        return;
    uint32_t *words = new_words(SWEPT_CHILDREN);
    EXPECT_OK(ce_wait(spawned(task_with_pointer(tm, CE_TASK(fill_then_free), words))));
    EXPECT_RAMP(words, SWEPT_CHILDREN, 7, 0);
}

static int outlast_deadlock_search(SchedTask *s, void *rbuf, void *wbuf) {
    (void)s, (void)rbuf, (void)wbuf;
    nap_ms(350);
    return 0;
}
CE_DEFINE_HOST_TASK(outlast_deadlock_search);

static void spawn_handle(void *handle) {
    ce_spawn(*(HTask *)handle);
}

TEST(a_task_that_a_slow_tasks_post_spawns_is_no_deadlock) {
    if (skip_without_spes(tm, 1))
        return;
    atomic_int count = 0;
    HTask late = counting_task(tm, &count);
    HTask slow = placed(ce_create_task(tm, CE_TASK(outlast_deadlock_search)), CE_SPE(0));
    ce_set_post(slow, spawn_handle, &late);
    spawned(slow);
    spawned(after(counting_task(tm, &count), late));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(count, 2);
}

static int spawn_slow_child_with_post(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    HTask child = ce_create_task(ce_manager(s), CE_TASK(outlast_deadlock_search));
    ce_set_post(child, spawn_handle, pointer_param(s));
    return (int)ce_spawn(placed(child, CE_SPE(0)));
}
CE_DEFINE_HOST_TASK(spawn_slow_child_with_post);

TEST(a_task_that_a_slow_childs_post_spawns_is_no_deadlock) {
    if (skip_without_spes(tm, 1))
        return;
    atomic_int count = 0;
    HTask late = counting_task(tm, &count);
    spawned(placed(task_with_pointer(tm, CE_TASK(spawn_slow_child_with_post), &late), CE_SPE(0)));
    spawned(after(counting_task(tm, &count), late));
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_EQUAL(count, 2);
}

enum { PINNED_PARENTS = 15000 };

static int spawn_on_second_spe(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    return (int)ce_spawn(placed(counting_task(ce_manager(s), pointer_param(s)), CE_SPE(1)));
}
CE_DEFINE_HOST_TASK(spawn_on_second_spe);

static int spawn_pinned_parents(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    for (int i = 0; i < PINNED_PARENTS; i++)
        ce_spawn(placed(task_with_pointer(ce_manager(s), CE_TASK(spawn_on_second_spe), pointer_param(s)),
                        CE_SPE(0)));
    return 0;
}
CE_DEFINE_HOST_TASK(spawn_pinned_parents);

TEST(pinned_siblings_that_wait_do_not_pile_up_on_one_stack) {
    if (skip_without_spes(tm, 2))
        return;
    atomic_int count = 0;
    EXPECT_OK(
        ce_wait(spawned(placed(task_with_pointer(tm, CE_TASK(spawn_pinned_parents), &count), CE_SPE(0)))));
    EXPECT_EQUAL(count, PINNED_PARENTS);
}

static int compare_rows(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    return ce_get_input_shape(s, 0).rows != ce_get_input_shape(s, 1).rows;
}
CE_DEFINE_HOST_TASK(compare_rows);

TEST(a_halo_leaves_a_tile_its_short_last_row) {
    enum { TILE = 4, PITCH = 16, BYTES = (TILE - 1) * PITCH + 2 * TILE };
    const void *matrix = test_memory(BYTES);
    HTask t = ce_create_task(tm, CE_TASK(compare_rows));
    for (size_t i = 0; i < 2; i++) {
        ce_set_input(t, i, matrix, BYTES);
        ce_slice_input(t, i, ce_with_halo(ce_tiles(TILE, TILE, PITCH), i, i));
    }
    EXPECT_OK(ce_iterate(t, 2, 1, 1));
    EXPECT_OK(ce_wait(t));
}
