/* Allocation in the store, and state that outlives a task. */
#include "rig.h"

#include <string.h>

enum { KIB = 1024, STATE_BYTES = 4 * KIB };

static int allocate_odd_sizes(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t *notes = notes_of(s, wbuf);
    uint8_t *first = memset(ce_ls_alloc(s, 129), 1, 129), *second = memset(ce_ls_alloc(s, 3), 2, 3);
    notes[0] = (int64_t)(((uintptr_t)first | (uintptr_t)second) % LINE);
    notes[1] = first[0] + first[128];
    notes[2] = ((int64_t)ce_ls_offset(s, second) - ce_ls_offset(s, first)) - (second - first);
    return 0;
}
CE_DEFINE_CPU_TASK(allocate_odd_sizes);

TEST(allocations_in_the_store_are_aligned_and_apart) {
    EXPECT_NOTES(run_rig(tm, CE_TASK(allocate_odd_sizes), 0), 0, 2, 0);
}

static int fill_the_store(SchedTask *s, void *rbuf, void *wbuf) {
    copy_first_line(s);
    size_t room = ce_ls_room(s);
    notes_of(s, wbuf)[0] = (int64_t)room;
    memset(AT_FAULT(ce_ls_alloc(s, room + is_wrong(s))), 1, room);
    notes_of(s, wbuf)[1] = (int64_t)ce_ls_room(s);
    return 0;
}
CE_DEFINE_CPU_TASK(fill_the_store);

TEST(the_room_in_the_store_is_the_largest_allocation) {
    check_twin_variant(tm, CE_TASK(fill_the_store), 0, CE_ERR_MEMORY, "store");
}

TEST(the_size_of_the_store_is_a_setting) {
    for (int kib = 0; kib <= 64; kib += 64) {
        TaskManager *sized = open_manager((ce_options){.store_kib = kib});
        Rig rig = run_rig(sized, CE_TASK(fill_the_store), false);
        int64_t bytes = (kib ? kib : 256) * KIB;
        EXPECT(rig.notes[0] < bytes && rig.notes[0] > bytes - 4 * KIB);
        EXPECT_EQUAL(rig.notes[1], 0);
        EXPECT_OK(ce_close(sized));
    }
}

TEST(each_index_gives_its_allocations_back) {
    HTask t = rig_task(tm, CE_TASK(fill_the_store), new_rig());
    EXPECT_OK(ce_iterate(on_last_spe(tm, t), 4, 1, 1));
    EXPECT_OK(ce_wait(t));
}

/* Counts its visits in the state of one key. Between them, the rest of the store is scribbled over. */
static int count_in_state(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t key = ce_get_param(s, 0), *state = ce_ls_state(s, key, STATE_BYTES);
    notes_of(s, wbuf)[0] = ++state[STATE_BYTES / sizeof *state - 1];
    size_t room = ce_ls_room(s);
    notes_of(s, wbuf)[1] = (int64_t)room;
    memset(ce_ls_alloc(s, room), 0xEE, room);
    if (ce_get_param(s, 1))
        ce_ls_drop_state(s, key);
    return 0;
}
CE_DEFINE_CPU_TASK(count_in_state);

enum { STAY, DROP };

static Rig visit(TaskManager *tm, int spe, int64_t key, int then) {
    Rig rig = new_rig();
    HTask t = rig_task(tm, CE_TASK(count_in_state), rig);
    ce_set_param(t, 0, key);
    ce_set_param(t, 1, then);
    EXPECT_OK(ce_wait(spawned(ce_get_info(tm).spes ? placed(t, CE_SPE(spe)) : t)));
    return rig;
}

TEST(state_starts_as_zeros_and_lasts_until_it_is_dropped) {
    EXPECT_NOTES(visit(tm, 0, 7, STAY), 1);
    EXPECT_NOTES(visit(tm, 0, -7, STAY), 1);
    EXPECT_NOTES(visit(tm, 0, 7, DROP), 2);
    EXPECT_NOTES(visit(tm, 0, 7, DROP), 1);
    EXPECT_NOTES(visit(tm, 0, -7, DROP), 2);
}

TEST(state_takes_room_until_it_is_dropped) {
    int64_t beside_one = visit(tm, 0, 1, STAY).notes[1];
    EXPECT(visit(tm, 0, 2, DROP).notes[1] <= beside_one - STATE_BYTES);
    EXPECT_EQUAL(visit(tm, 0, 1, DROP).notes[1], beside_one);
}

TEST(each_spe_has_its_own_state) {
    if (skip_without_spes(tm, 2))
        return;
    EXPECT_NOTES(visit(tm, 0, 7, STAY), 1);
    EXPECT_NOTES(visit(tm, 1, 7, DROP), 1);
    EXPECT_NOTES(visit(tm, 0, 7, DROP), 2);
}

static int resize_state(SchedTask *s, void *rbuf, void *wbuf) {
    ce_ls_state(s, 3, LINE);
    AT_FAULT(ce_ls_state(s, 3, LINE + is_wrong(s)));
    ce_ls_drop_state(s, 3);
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(resize_state);

static int ask_for_huge_state(SchedTask *s, void *rbuf, void *wbuf) {
    AT_FAULT(ce_ls_state(s, 4, is_wrong(s) ? SIZE_MAX : LINE));
    ce_ls_drop_state(s, 4);
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(ask_for_huge_state);

TEST(state_keeps_its_size_and_must_fit) {
    check_twins(tm, CE_TASK(resize_state), "state");
    check_twin_variant(tm, CE_TASK(ask_for_huge_state), 0, CE_ERR_MEMORY, "store");
}

static int locate_the_stack(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t stack = 0, *local = is_wrong(s) ? &stack : ce_ls_alloc(s, 1);
    AT_FAULT(ce_ls_offset(s, local));
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(locate_the_stack);

TEST(only_the_store_has_offsets) {
    check_twins(tm, CE_TASK(locate_the_stack), "store");
}

static int overrun_an_allocation(SchedTask *s, void *rbuf, void *wbuf) {
    size_t bytes = (size_t)ce_get_param(s, 1);
    memset(AT_FAULT(ce_ls_alloc(s, bytes)), 0, bytes + is_wrong(s));
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(overrun_an_allocation);

TEST(checker_finds_a_write_just_past_an_allocation) {
    check_twin_variant(tm, CE_TASK(overrun_an_allocation), 3, CE_ERR_TASK, "past");
    check_twin_variant(tm, CE_TASK(overrun_an_allocation), LINE, CE_ERR_TASK, "past");
}

static int allocate_many(SchedTask *s, void *rbuf, void *wbuf) {
    for (int i = 0; i < (is_wrong(s) ? 129 : 120); i++)
        AT_FAULT(ce_ls_alloc(s, 1));
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(allocate_many);

TEST(a_store_holds_at_most_128_allocations) {
    check_twin_variant(tm, CE_TASK(allocate_many), 0, CE_ERR_MEMORY, "128 allocations");
}
