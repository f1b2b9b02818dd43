/* Mailboxes, signals, and transfers between SPEs. */
#include "rig.h"

#include <sched.h>

enum { INBOX_DEPTH = 4, MESSAGES = 200 };

static Rig start_on(TaskManager *tm, int spe, const ce_definition *definition, int64_t param) {
    Rig rig = new_rig();
    HTask t = placed(rig_task(tm, definition, rig), CE_SPE(spe));
    ce_set_param(t, 0, param);
    EXPECT_OK(ce_spawn(t));
    return rig;
}

static uint32_t mail_from(TaskManager *tm, int spe) {
    uint32_t word = 0;
    EXPECT_OK(ce_spe_mail_read(tm, spe, &word));
    return word;
}

static int answer_mail(SchedTask *s, void *rbuf, void *wbuf) {
    for (int i = 0; i < MESSAGES; i++)
        ce_mail_write(s, ~ce_mail_read(s));
    return 0;
}
CE_DEFINE_CPU_TASK(answer_mail);

TEST(the_ppe_and_an_spe_trade_mail) {
    if (skip_without_spes(tm, 1))
        return;
    int last = ce_get_info(tm).spes - 1;
    start_on(tm, last, CE_TASK(answer_mail), 0);
    for (uint32_t i = 0; i < MESSAGES; i++)
        if (!EXPECT_OK(ce_spe_mail_write(tm, last, i)) || !EXPECT_EQUAL(mail_from(tm, last), ~i))
            break;
    EXPECT_OK(ce_wait_all(tm));
}

static int empty_the_inbox(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t *note = notes_of(s, wbuf);
    while ((*note++ = ce_mail_count(s)) > 0)
        *note++ = ce_mail_read(s);
    return 0;
}
CE_DEFINE_CPU_TASK(empty_the_inbox);

TEST(an_inbox_keeps_four_words_in_order) {
    if (skip_without_spes(tm, 1))
        return;
    for (uint32_t i = 0; i < INBOX_DEPTH; i++)
        EXPECT_OK(ce_spe_mail_write(tm, 0, 10 + i));
    Rig rig = start_on(tm, 0, CE_TASK(empty_the_inbox), 0);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_NOTES(rig, 4, 10, 3, 11, 2, 12, 1, 13, 0);
}

static int write_mail(SchedTask *s, void *rbuf, void *wbuf) {
    for (uint32_t i = 1; i <= ce_get_param(s, 0); i++)
        ce_mail_write(s, i);
    return 0;
}
CE_DEFINE_CPU_TASK(write_mail);

TEST(an_outbox_keeps_its_word_and_holds_back_the_next) {
    if (skip_without_spes(tm, 1))
        return;
    start_on(tm, 0, CE_TASK(write_mail), 1);
    EXPECT_OK(ce_wait_all(tm));
    start_on(tm, 0, CE_TASK(write_mail), MESSAGES);
    EXPECT_EQUAL(mail_from(tm, 0), 1);
    for (uint32_t i = 1; i <= MESSAGES; i++)
        if (!EXPECT_EQUAL(mail_from(tm, 0), i))
            break;
}

static int send_mail(SchedTask *s, void *rbuf, void *wbuf) {
    for (uint32_t i = 0; i < MESSAGES; i++)
        ce_mail_send(s, (int)ce_get_param(s, 0), i);
    return 0;
}
CE_DEFINE_CPU_TASK(send_mail);

/* Lets the inbox fill first, so that the sender has to block. */
static int receive_mail(SchedTask *s, void *rbuf, void *wbuf) {
    while (ce_mail_count(s) < INBOX_DEPTH)
        sched_yield();
    for (uint32_t i = 0; i < MESSAGES; i++)
        notes_of(s, wbuf)[0] += ce_mail_count(s) <= INBOX_DEPTH && ce_mail_read(s) == i;
    return 0;
}
CE_DEFINE_CPU_TASK(receive_mail);

TEST(mail_between_spes_arrives_in_order) {
    if (skip_without_spes(tm, 2))
        return;
    start_on(tm, 0, CE_TASK(send_mail), 1);
    Rig rig = start_on(tm, 1, CE_TASK(receive_mail), 0);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_NOTES(rig, MESSAGES);
}

static int read_signals(SchedTask *s, void *rbuf, void *wbuf) {
    for (int reg = 0; reg < 2; reg++)
        notes_of(s, wbuf)[reg] = ce_signal_read(s, reg);
    return 0;
}
CE_DEFINE_CPU_TASK(read_signals);

static int send_signals(SchedTask *s, void *rbuf, void *wbuf) {
    for (int reg = 0; reg < 2; reg++)
        ce_signal_send(s, 0, reg, (uint32_t)ce_get_param(s, 0));
    return 0;
}
CE_DEFINE_CPU_TASK(send_signals);

/* The PPE writes `first` to both registers of SPE 0, and then an SPE writes `second`. */
static Rig signal_twice(TaskManager *tm, uint32_t first, uint32_t second) {
    for (int reg = 0; reg < 2; reg++)
        EXPECT_OK(ce_spe_signal(tm, 0, reg, first));
    start_on(tm, ce_get_info(tm).spes - 1, CE_TASK(send_signals), second);
    EXPECT_OK(ce_wait_all(tm));
    Rig rig = start_on(tm, 0, CE_TASK(read_signals), 0);
    EXPECT_OK(ce_wait_all(tm));
    return rig;
}

TEST(a_signal_register_is_overwritten_or_gathers_bits) {
    if (skip_without_spes(tm, 1))
        return;
    EXPECT_NOTES(signal_twice(tm, 1, 2), 2, 2);
    EXPECT_OK(ce_spe_signal_mode(tm, 0, 1, CE_SIGNAL_OR));
    EXPECT_NOTES(signal_twice(tm, 4, 8), 8, 12);
    EXPECT_NOTES(signal_twice(tm, 0, 0), 0, 0);
    EXPECT_OK(ce_spe_signal_mode(tm, 0, 1, CE_SIGNAL_OVERWRITE));
    EXPECT_NOTES(signal_twice(tm, 16, 32), 32, 32);
}

/* Offers SPE 1 two lines, the first to read and the second to write, and passes on what comes back. */
static int lend_a_buffer(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *lines = ce_ls_alloc(s, 2 * LINE);
    get_now(s, lines, in_at(s, 0), LINE);
    ce_mail_send(s, 1, ce_ls_offset(s, lines));
    ce_signal_read(s, 0);
    put_now(s, lines + LINE, out_at(s, 0), LINE);
    return 0;
}
CE_DEFINE_CPU_TASK(lend_a_buffer);

static int borrow_a_buffer(SchedTask *s, void *rbuf, void *wbuf) {
    void *local = ce_ls_alloc(s, LINE);
    ce_addr lines = ce_ls_addr(s, 0, ce_mail_read(s));
    get_now(s, local, lines, LINE);
    put_now(s, local, ce_addr_add(lines, LINE), LINE);
    ce_signal_send(s, 0, 0, 1);
    return 0;
}
CE_DEFINE_CPU_TASK(borrow_a_buffer);

TEST(an_spe_gets_from_and_puts_to_the_store_of_another) {
    if (skip_without_spes(tm, 2))
        return;
    start_on(tm, 1, CE_TASK(borrow_a_buffer), 0);
    Rig rig = start_on(tm, 0, CE_TASK(lend_a_buffer), 0);
    EXPECT_OK(ce_wait_all(tm));
    EXPECT_BYTES(rig.out, rig.in, LINE);
}
