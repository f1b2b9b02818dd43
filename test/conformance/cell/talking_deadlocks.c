/* The checker's finding that everyone is blocked, and the slow talk that it must not mistake for that. */
#include "rig.h"

#include <pthread.h>
#include <time.h>

static int read_unsent_mail(SchedTask *s, void *rbuf, void *wbuf) {
    if (!is_wrong(s))
        ce_mail_send(s, own_number(s), 0);
    return (int)AT_FAULT(ce_mail_read(s)) + copy_first_line(s);
}
CE_DEFINE_CPU_TASK(read_unsent_mail);

static int read_a_signal_twice(SchedTask *s, void *rbuf, void *wbuf) {
    ce_signal_send(s, own_number(s), 0, 1);
    ce_signal_read(s, 0);
    if (is_wrong(s))
        AT_FAULT(ce_signal_read(s, 0));
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(read_a_signal_twice);

/* The corrected twin would block too, if the deadlock had left the inbox full. */
static int overfill_the_inbox(SchedTask *s, void *rbuf, void *wbuf) {
    for (int i = 0; i < 4 + is_wrong(s); i++)
        AT_FAULT(ce_mail_send(s, own_number(s), 0));
    while (ce_mail_count(s) > 0)
        ce_mail_read(s);
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(overfill_the_inbox);

static int overfill_the_outbox(SchedTask *s, void *rbuf, void *wbuf) {
    for (int i = 0; i < 1 + is_wrong(s); i++)
        AT_FAULT(ce_mail_write(s, 77));
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(overfill_the_outbox);

TEST(checker_finds_an_spe_that_nobody_will_unblock) {
    if (skip_without_spes(tm, 1))
        return;
    check_twin_variant(tm, CE_TASK(read_unsent_mail), 0, CE_ERR_DEADLOCK, "mail");
    check_twin_variant(tm, CE_TASK(read_a_signal_twice), 0, CE_ERR_DEADLOCK, "signal");
    check_twin_variant(tm, CE_TASK(overfill_the_inbox), 0, CE_ERR_DEADLOCK, "mail");
    check_twin_variant(tm, CE_TASK(overfill_the_outbox), 0, CE_ERR_DEADLOCK, "mail");
    uint32_t word = 0;
    EXPECT_OK(ce_spe_mail_read(tm, ce_get_info(tm).spes - 1, &word));
    EXPECT_EQUAL(word, 77);
}

TEST(checker_finds_a_ppe_that_nobody_will_unblock) {
    if (skip_without_spes(tm, 1))
        return;
    uint32_t word = 0;
    EXPECT_ERROR(ce_spe_mail_read(tm, 0, &word), CE_ERR_DEADLOCK, "PPE", "empty");
    for (int i = 0; i < 4; i++)
        EXPECT_OK(ce_spe_mail_write(tm, 0, 0));
    EXPECT_ERROR(ce_spe_mail_write(tm, 0, 0), CE_ERR_DEADLOCK, "PPE", "full");
}

/* A token goes once round all SPEs, if the first one starts it. */
static int pass_a_token(SchedTask *s, void *rbuf, void *wbuf) {
    int next = (own_number(s) + 1) % (int)ce_get_param(s, 1);
    bool starts = own_number(s) == 0 && !is_wrong(s);
    if (starts)
        ce_mail_send(s, next, 1);
    uint32_t token = ce_mail_read(s);
    if (starts)
        ce_mail_write(s, token);
    else
        ce_mail_send(s, next, token + 1);
    return 0;
}
CE_DEFINE_CPU_TASK(pass_a_token);

static void start_ring(TaskManager *tm, int spes, bool wrong) {
    for (int spe = 0; spe < spes; spe++) {
        HTask t = placed(ce_create_task(tm, CE_TASK(pass_a_token)), CE_SPE(spe));
        ce_set_param(t, 0, wrong);
        ce_set_param(t, 1, spes);
        EXPECT_OK(ce_spawn(t));
    }
}

TEST(checker_finds_all_spes_and_the_ppe_blocked) {
    if (skip_without_spes(tm, 2))
        return;
    int spes = ce_get_info(tm).spes;
    uint32_t token = 0;
    start_ring(tm, spes, true);
    EXPECT_ERROR(ce_spe_mail_read(tm, 0, &token), CE_ERR_DEADLOCK, NULL, "mail");
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_DEADLOCK, "pass_a_token", __FILE__);

    start_ring(tm, spes, false);
    EXPECT_OK(ce_spe_mail_read(tm, 0, &token));
    EXPECT_EQUAL(token, spes);
}

TEST(closing_a_manager_ends_a_deadlock) {
    if (skip_without_spes(tm, 1))
        return;
    TaskManager *own = open_manager((ce_options){.workers = 2});
    start_ring(own, 2, true);
    EXPECT_ERROR(ce_close(own), CE_ERR_DEADLOCK, "pass_a_token", "mail");
}

/* Longer than the checker watches a standstill. */
static void dawdle(void) {
    nanosleep(&(struct timespec){.tv_nsec = 150000000}, NULL);
}

static int echo_slowly(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t word = ce_mail_read(s);
    dawdle();
    ce_mail_write(s, word);
    return 0;
}
CE_DEFINE_CPU_TASK(echo_slowly);

TEST(a_slow_partner_is_no_deadlock) {
    if (skip_without_spes(tm, 1))
        return;
    uint32_t word = 0;
    EXPECT_OK(ce_spawn(placed(ce_create_task(tm, CE_TASK(echo_slowly)), CE_SPE(0))));
    dawdle();
    EXPECT_OK(ce_spe_mail_write(tm, 0, 5));
    EXPECT_OK(ce_spe_mail_read(tm, 0, &word));
    EXPECT_EQUAL(word, 5);
}

static int send_to_first(SchedTask *s, void *rbuf, void *wbuf) {
    ce_mail_send(s, 0, 5);
    return 0;
}
CE_DEFINE_CPU_TASK(send_to_first);

static void *spawn_sender_late(void *tm) {
    dawdle();
    dawdle();
    ce_spawn(placed(ce_create_task(tm, CE_TASK(send_to_first)), CE_SPE(1)));
    return NULL;
}

TEST(a_sender_that_another_thread_spawns_late_is_no_deadlock) {
    if (skip_without_spes(tm, 2))
        return;
    pthread_t thread;
    uint32_t word = 0;
    EXPECT_OK(ce_spawn(placed(ce_create_task(tm, CE_TASK(echo_slowly)), CE_SPE(0))));
    if (!EXPECT_EQUAL(pthread_create(&thread, NULL, spawn_sender_late, tm), 0))
        return;
    EXPECT_OK(ce_spe_mail_read(tm, 0, &word));
    EXPECT_EQUAL(word, 5);
    pthread_join(thread, NULL);
}

static int fail_before_sending(SchedTask *s, void *rbuf, void *wbuf) {
    return 3;
}
CE_DEFINE_CPU_TASK(fail_before_sending);

TEST(a_failed_partner_is_reported_beside_the_deadlock_that_it_causes) {
    if (skip_without_spes(tm, 2))
        return;
    start_ring(tm, 1, true);
    ce_spawn(placed(ce_create_task(tm, CE_TASK(fail_before_sending)), CE_SPE(1)));
    EXPECT_ERROR(ce_wait_all(tm), CE_ERR_DEADLOCK, "pass_a_token", "fail_before_sending");
}
