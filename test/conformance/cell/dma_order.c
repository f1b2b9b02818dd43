/* When a command ends: tags, waits, fences, barriers, the queue's depth and poison. */
#include "rig.h"

#include <string.h>

#define POISON INT64_C(0xFFF5A5C3)

static int use_each_tag(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *local = ce_ls_alloc(s, CE_DMA_TAGS * LINE);
    for (int tag = 0; tag < CE_DMA_TAGS; tag++)
        ce_dma_get(s, local + tag * LINE, in_at(s, tag * LINE), LINE, tag);
    for (int tag = 0; tag < CE_DMA_TAGS; tag++) {
        ce_dma_wait_all(s, CE_TAG(tag));
        ce_dma_put(s, local + tag * LINE, out_at(s, tag * LINE), LINE, tag);
    }
    ce_dma_wait_all(s, UINT32_MAX);
    return 0;
}
CE_DEFINE_CPU_TASK(use_each_tag);

TEST(each_of_the_32_tags_can_be_waited_for) {
    Rig rig = run_rig(tm, CE_TASK(use_each_tag), 0);
    EXPECT_BYTES(rig.out, rig.in, CE_DMA_TAGS * LINE);
}

/* Passes on whichever gets have ended, until all have. */
static int serve_any_tag(SchedTask *s, void *rbuf, void *wbuf) {
    enum { TAGS = 5, IDLE_TAG = 9 };
    uint8_t *local = ce_ls_alloc(s, TAGS * LINE);
    for (int tag = 0; tag < TAGS; tag++)
        ce_dma_get(s, local + tag * LINE, in_at(s, tag * LINE), LINE, tag);
    notes_of(s, wbuf)[0] = ce_dma_wait_any(s, CE_TAG(0) | CE_TAG(IDLE_TAG)) >> IDLE_TAG;
    for (uint32_t left = CE_TAG(TAGS) - 1, ended; left; left &= ~ended) {
        ended = ce_dma_wait_any(s, left);
        if (ended == 0 || (ended & ~left))
            return 1;
        for (int tag = 0; tag < TAGS; tag++)
            if (ended & CE_TAG(tag))
                ce_dma_put(s, local + tag * LINE, out_at(s, tag * LINE), LINE, TAGS);
    }
    ce_dma_wait_all(s, CE_TAG(TAGS));
    return 0;
}
CE_DEFINE_CPU_TASK(serve_any_tag);

TEST(wait_any_returns_only_tags_that_have_ended) {
    Rig rig = run_rig(tm, CE_TASK(serve_any_tag), 0);
    EXPECT_NOTES(rig, 1);
    EXPECT_BYTES(rig.out, rig.in, 5 * LINE);
}

/* One buffer carries line after line, with no wait between the commands. */
static int chain_with_fences(SchedTask *s, void *rbuf, void *wbuf) {
    void *local = ce_ls_alloc(s, LINE);
    for (int64_t at = 0; at < ce_get_param(s, 0); at += LINE) {
        ce_dma_getf(s, local, in_at(s, at), LINE, 7);
        ce_dma_putf(s, local, out_at(s, at), LINE, 7);
    }
    ce_dma_wait_all(s, CE_TAG(7));
    return 0;
}
CE_DEFINE_CPU_TASK(chain_with_fences);

TEST(fences_order_a_chain_shorter_or_longer_than_the_queue) {
    for (int lines = 3; lines <= 30; lines *= 10) {
        Rig rig = run_rig(tm, CE_TASK(chain_with_fences), lines * LINE);
        EXPECT_BYTES(rig.out, rig.in, (size_t)lines * LINE);
    }
}

/* The last put is plain, and only the barrier before it keeps it behind the first get. */
static int pass_a_barrier(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *first = ce_ls_alloc(s, LINE), *second = ce_ls_alloc(s, LINE);
    ce_dma_get(s, first, in_at(s, 0), LINE, 3);
    if (ce_get_param(s, 0))
        ce_dma_putb(s, first, out_at(s, LINE), LINE, 3);
    else
        ce_dma_getb(s, second, in_at(s, LINE), LINE, 3);
    ce_dma_put(s, first, out_at(s, 0), LINE, 3);
    ce_dma_wait_all(s, CE_TAG(3));
    return 0;
}
CE_DEFINE_CPU_TASK(pass_a_barrier);

TEST(a_barrier_orders_later_commands_too) {
    for (int is_put = 0; is_put <= 1; is_put++) {
        Rig rig = run_rig(tm, CE_TASK(pass_a_barrier), is_put);
        EXPECT_BYTES(rig.out, rig.in, LINE);
        EXPECT_EQUAL(rig.out[LINE], is_put ? rig.in[0] : 0);
    }
}

enum { FLOOD = 3 * CE_DMA_QUEUE_DEPTH };

static int flood_the_queue(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *local = ce_ls_alloc(s, FLOOD * LINE);
    int64_t *note = notes_of(s, wbuf);
    for (int i = 0; i < FLOOD; i++) {
        if (i % (CE_DMA_QUEUE_DEPTH / 2) == 0)
            *note++ = ce_dma_room(s);
        ce_dma_get(s, local + i * LINE, in_at(s, i * LINE), LINE, 0);
    }
    ce_dma_wait_all(s, CE_TAG(0));
    *note = ce_dma_room(s);
    put_now(s, local, out_at(s, 0), FLOOD * LINE);
    return 0;
}
CE_DEFINE_CPU_TASK(flood_the_queue);

TEST(a_full_queue_stalls_and_loses_nothing) {
    Rig rig = run_rig(tm, CE_TASK(flood_the_queue), 0);
    EXPECT_NOTES(rig, 16, 8, 0, 0, 0, 0, 16);
    EXPECT_BYTES(rig.out, rig.in, FLOOD * LINE);
}

/* Looks at a get's target after nothing, after a wait for another tag, after enough commands to push the get
 * out of the queue, and after its own wait. */
static int peek_at_a_get(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t *target = memset(ce_ls_alloc(s, LINE), 0, LINE);
    uint8_t *others = ce_ls_alloc(s, FLOOD * LINE);
    int64_t *notes = notes_of(s, wbuf);
    ce_dma_get(s, target, in_at(s, 0), LINE, 1);
    notes[0] = target[0];
    get_now(s, others, in_at(s, 0), LINE);
    notes[1] = target[LINE / WORD - 1];
    for (int i = 0; i < FLOOD; i++)
        ce_dma_get(s, others + i * LINE, in_at(s, 0), LINE, 2);
    notes[2] = target[0];
    ce_dma_wait_all(s, CE_TAG(1) | CE_TAG(2));
    notes[3] = target[0];
    return 0;
}
CE_DEFINE_CPU_TASK(peek_at_a_get);

static int64_t first_word_of(Rig rig) {
    uint32_t word;
    memcpy(&word, rig.in, sizeof word);
    return word;
}

TEST(the_target_of_a_get_holds_poison_until_its_own_wait) {
    if (skip_under_asan())
        return;
    Rig rig = run_rig(tm, CE_TASK(peek_at_a_get), 0);
    EXPECT_NOTES(rig, POISON, POISON, POISON, first_word_of(rig));
}

TEST(with_the_checker_off_there_is_no_poison) {
    TaskManager *unchecked = open_manager((ce_options){.unchecked = true});
    Rig rig = run_rig(unchecked, CE_TASK(peek_at_a_get), 0);
    for (int i = 0; i < 3; i++)
        EXPECT(rig.notes[i] != POISON);
    EXPECT_EQUAL(rig.notes[3], first_word_of(rig));
    EXPECT_OK(ce_close(unchecked));
}
