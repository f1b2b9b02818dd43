/* Talk that cannot work: with no SPEs, with a partner that does not exist, or from the wrong thread. */
#include "rig.h"

#include <pthread.h>

enum { MAIL_READ, MAIL_COUNT, MAIL_WRITE, MAIL_SEND, SIGNAL_READ, SIGNAL_SEND, STORE_ADDRESS, CALLS };

static int talk_once(SchedTask *s, void *rbuf, void *wbuf) {
    switch (is_wrong(s) ? ce_get_param(s, 1) : CALLS) {
    case MAIL_READ:
        return (int)AT_FAULT(ce_mail_read(s));
    case MAIL_COUNT:
        return AT_FAULT(ce_mail_count(s));
    case MAIL_WRITE:
        return AT_FAULT(ce_mail_write(s, 1)), 0;
    case MAIL_SEND:
        return AT_FAULT(ce_mail_send(s, 0, 1)), 0;
    case SIGNAL_READ:
        return (int)AT_FAULT(ce_signal_read(s, 0));
    case SIGNAL_SEND:
        return AT_FAULT(ce_signal_send(s, 0, 0, 1)), 0;
    case STORE_ADDRESS:
        return AT_FAULT(ce_ls_addr(s, 0, 0)), 0;
    default:
        return copy_first_line(s);
    }
}
CE_DEFINE_CPU_TASK(talk_once);

static void expect_ppe_calls_refused(TaskManager *tm, int spe) {
    uint32_t word = 0;
    EXPECT_ERROR(ce_spe_mail_write(tm, spe, 1), CE_ERR_USAGE, NULL, "SPE");
    EXPECT_ERROR(ce_spe_mail_read(tm, spe, &word), CE_ERR_USAGE, NULL, "SPE");
    EXPECT_ERROR(ce_spe_signal(tm, spe, 0, 1), CE_ERR_USAGE, NULL, "SPE");
    EXPECT_ERROR(ce_spe_signal_mode(tm, spe, 0, CE_SIGNAL_OR), CE_ERR_USAGE, NULL, "SPE");
}

TEST(talking_is_refused_without_spes) {
    if (skip_if(ce_get_info(tm).spes > 0, "needs a backend without SPEs"))
        return;
    for (int call = 0; call < CALLS; call++)
        check_twin_variant(tm, CE_TASK(talk_once), call, CE_ERR_TASK, "SPE");
    expect_ppe_calls_refused(tm, 0);
}

TEST(the_ppe_talks_only_to_spes_and_registers_that_exist) {
    if (skip_without_spes(tm, 1))
        return;
    expect_ppe_calls_refused(tm, -1);
    expect_ppe_calls_refused(tm, ce_get_info(tm).spes);
    EXPECT_ERROR(ce_spe_signal(tm, 0, 2, 1), CE_ERR_USAGE, NULL, "register");
    EXPECT_ERROR(ce_spe_signal_mode(tm, 0, -1, CE_SIGNAL_OR), CE_ERR_USAGE, NULL, "register");
    EXPECT_ERROR(ce_spe_signal_mode(tm, 0, 0, (ce_signal_mode)2), CE_ERR_USAGE, NULL, "mode");
}

/* Twins run on the last SPE, so the next one does not exist. */
static int mail_the_next_spe(SchedTask *s, void *rbuf, void *wbuf) {
    AT_FAULT(ce_mail_send(s, own_number(s) + is_wrong(s), 0));
    return (int)ce_mail_read(s) + copy_first_line(s);
}
CE_DEFINE_CPU_TASK(mail_the_next_spe);

static int signal_a_third_register(SchedTask *s, void *rbuf, void *wbuf) {
    AT_FAULT(ce_signal_send(s, own_number(s), 1 + is_wrong(s), 0));
    return (int)ce_signal_read(s, 1) + copy_first_line(s);
}
CE_DEFINE_CPU_TASK(signal_a_third_register);

static int get_past_a_store(SchedTask *s, void *rbuf, void *wbuf) {
    void *source = ce_ls_alloc(s, LINE), *target = ce_ls_alloc(s, LINE);
    get_now(s, source, in_at(s, 0), LINE);
    ce_addr remote = ce_ls_addr(s, own_number(s), ce_ls_offset(s, source));
    AT_FAULT(ce_dma_get(s, target, ce_addr_add(remote, is_wrong(s) ? 256 * 1024 : 0), LINE, 0));
    ce_dma_wait_all(s, CE_TAG(0));
    put_now(s, target, out_at(s, 0), LINE);
    return 0;
}
CE_DEFINE_CPU_TASK(get_past_a_store);

TEST(a_task_talks_only_to_spes_registers_and_stores_that_exist) {
    if (skip_without_spes(tm, 1))
        return;
    check_twins(tm, CE_TASK(mail_the_next_spe), "does not exist");
    check_twins(tm, CE_TASK(signal_a_third_register), "register");
    check_twins(tm, CE_TASK(get_past_a_store), "store");
}

static void *signal_from_a_thread(void *tm) {
    return ce_spe_signal(tm, 0, 0, 1) == CE_ERR_USAGE ? tm : NULL;
}

TEST(another_thread_cannot_talk_as_the_ppe) {
    if (skip_without_spes(tm, 1))
        return;
    pthread_t thread;
    void *was_refused = NULL;
    if (EXPECT_EQUAL(pthread_create(&thread, NULL, signal_from_a_thread, tm), 0))
        pthread_join(thread, &was_refused);
    EXPECT(was_refused != NULL);
}

TEST(a_task_placed_on_the_ppe_has_a_store_but_cannot_talk) {
    for (int wrong = 1; wrong >= 0; wrong--) {
        Rig rig = new_rig();
        HTask t = placed(rig_task(tm, CE_TASK(talk_once), rig), CE_PPE);
        ce_set_param(t, 0, wrong);
        ce_spawn(t);
        if (wrong)
            EXPECT_ERROR(ce_wait_all(tm), CE_ERR_TASK, "on the PPE", "SPE");
        else if (EXPECT_OK(ce_wait_all(tm)))
            EXPECT_BYTES(rig.out, rig.in, LINE);
    }
}
