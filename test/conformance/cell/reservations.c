/* Load-and-reserve with store-conditional. */
#include "rig.h"

static int try_reservations(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *line = ce_ls_alloc(s, LINE);
    int64_t *notes = notes_of(s, wbuf);
    ce_load_reserve(s, line, out_at(s, 0));
    notes[0] = line[LINE - 1];
    line[LINE - 1] = 5;
    notes[1] = ce_store_conditional(s, line, out_at(s, 0));
    line[LINE - 1] = 6;
    notes[2] = ce_store_conditional(s, line, out_at(s, 0));

    ce_load_reserve(s, line, out_at(s, 0));
    notes[3] = line[LINE - 1];
    ce_load_reserve(s, line, out_at(s, LINE));
    notes[4] = ce_store_conditional(s, line, out_at(s, 0));
    return 0;
}
CE_DEFINE_CPU_TASK(try_reservations);

TEST(a_reservation_serves_one_store_and_gives_way_to_the_next) {
    Rig rig = run_rig(tm, CE_TASK(try_reservations), 0);
    EXPECT_NOTES(rig, 0, true, false, 5, false);
    EXPECT_EQUAL(rig.out[LINE - 1], 5);
}

enum { CONTENDERS = 64, ROUNDS = 50, COUNTERS = LINE / WORD };

typedef struct Contest {
    atomic_int reservations, stores, losses;
    bool forces_a_loss;
} Contest;

/* Adds one to each word of a line. The first to reserve it sits there until another has stored. */
static int contend(SchedTask *s, void *rbuf, void *wbuf) {
    Contest *contest = pointer_param(s);
    uint32_t *line = ce_ls_alloc(s, LINE);
    for (int round = 0; round < ROUNDS;) {
        ce_load_reserve(s, line, out_at(s, 0));
        bool is_first = atomic_fetch_add(&contest->reservations, 1) == 0;
        if (is_first && contest->forces_a_loss && !await_count(&contest->stores, 1))
            return 1;
        for (int i = 0; i < COUNTERS; i++)
            line[i]++;
        bool has_stored = ce_store_conditional(s, line, out_at(s, 0));
        atomic_fetch_add(has_stored ? &contest->stores : &contest->losses, 1);
        round += has_stored;
    }
    return 0;
}
CE_DEFINE_CPU_TASK(contend);

TEST(contending_updates_of_a_line_are_all_kept) {
    Contest contest = {.forces_a_loss = ce_get_info(tm).spes > 1};
    Rig rig = new_rig();
    HTask t = task_with_pointer(tm, CE_TASK(contend), &contest);
    ce_set_output(t, 0, rig.out, LINE);
    ce_remote_output(t, 0);
    EXPECT_OK(ce_iterate(t, CONTENDERS, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_RAMP((const uint32_t *)rig.out, COUNTERS, CONTENDERS * ROUNDS, 0);
    EXPECT_EQUAL(atomic_load(&contest.losses) > 0, contest.forces_a_loss);
}

enum { LOCAL_ASKEW, REMOTE_ASKEW, ON_AN_INPUT };

static int reserve_wrongly(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t mistake = is_wrong(s) ? ce_get_param(s, 1) : -1;
    uint8_t *line = (uint8_t *)ce_ls_alloc(s, 2 * LINE) + (mistake == LOCAL_ASKEW ? 64 : 0);
    ce_addr remote = mistake == ON_AN_INPUT ? in_at(s, 0) : out_at(s, mistake == REMOTE_ASKEW ? 64 : 0);
    AT_FAULT(ce_load_reserve(s, line, remote));
    get_now(s, line, in_at(s, 0), LINE);
    return !AT_FAULT(ce_store_conditional(s, line, remote));
}
CE_DEFINE_CPU_TASK(reserve_wrongly);

TEST(a_reserved_line_is_aligned_and_in_an_output) {
    check_twin_variant(tm, CE_TASK(reserve_wrongly), LOCAL_ASKEW, CE_ERR_TASK, "128");
    check_twin_variant(tm, CE_TASK(reserve_wrongly), REMOTE_ASKEW, CE_ERR_TASK, "128");
    check_twin_variant(tm, CE_TASK(reserve_wrongly), ON_AN_INPUT, CE_ERR_TASK, "input");
}

static int reserve_under_a_put(SchedTask *s, void *rbuf, void *wbuf) {
    void *source = ce_ls_alloc(s, LINE), *line = ce_ls_alloc(s, LINE);
    get_now(s, source, in_at(s, 0), LINE);
    ce_dma_put(s, source, out_at(s, 0), LINE, 0);
    AT_FAULT(ce_load_reserve(s, line, out_at(s, is_wrong(s) ? 0 : LINE)));
    ce_dma_wait_all(s, CE_TAG(0));
    return 0;
}
CE_DEFINE_CPU_TASK(reserve_under_a_put);

TEST(checker_finds_a_reservation_that_overlaps_a_pending_transfer) {
    check_twins(tm, CE_TASK(reserve_under_a_put), "overlap");
}
