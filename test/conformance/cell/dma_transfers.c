/* Gets, puts and lists that keep the rules move exactly their bytes. */
#include "rig.h"

#include <string.h>

enum { QUAD = 16 };

static bool is_zero(const uint8_t *bytes, size_t count) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

/* Each naturally aligned place of a quadword gets a transfer of its own, in a quadword of its own. */
static int move_small(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t bytes = ce_get_param(s, 0);
    uint8_t *local = ce_ls_alloc(s, QUAD);
    for (int64_t at = 0; at < QUAD; at += bytes) {
        get_now(s, local + at, in_at(s, at * QUAD + at), (size_t)bytes);
        put_now(s, local + at, out_at(s, at * QUAD + at), (size_t)bytes);
    }
    return 0;
}
CE_DEFINE_CPU_TASK(move_small);

TEST(small_transfers_work_at_each_natural_alignment) {
    for (size_t bytes = 1; bytes < QUAD; bytes *= 2) {
        set_context("%zu bytes", bytes);
        Rig rig = run_rig(tm, CE_TASK(move_small), (int64_t)bytes);
        uint8_t expected[QUAD * QUAD + QUAD] = {0};
        for (size_t at = 0; at < QUAD; at += bytes)
            memcpy(expected + at * QUAD + at, rig.in + at * QUAD + at, bytes);
        EXPECT_BYTES(rig.out, expected, sizeof expected);
    }
}

/* Fails with the size of the first get that misses its last byte or changes the next one. */
static int get_each_size(SchedTask *s, void *rbuf, void *wbuf) {
    const uint8_t *expected = ce_get_input(s, rbuf, 1);
    uint8_t *local = ce_ls_alloc(s, CE_DMA_MAX_BYTES + QUAD);
    for (int bytes = QUAD; bytes <= CE_DMA_MAX_BYTES; bytes += QUAD) {
        local[bytes - 1] = local[bytes] = 0;
        get_now(s, local, in_at(s, 0), (size_t)bytes);
        if (local[bytes - 1] != expected[bytes - 1] || local[bytes] != 0)
            return bytes;
    }
    put_now(s, local, out_at(s, QUAD), CE_DMA_MAX_BYTES);
    return 0;
}
CE_DEFINE_CPU_TASK(get_each_size);

TEST(each_multiple_of_16_up_to_the_limit_is_a_legal_size) {
    Rig rig = new_rig();
    HTask t = rig_task(tm, CE_TASK(get_each_size), rig);
    ce_set_input(t, 1, rig.in, CE_DMA_MAX_BYTES);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT(is_zero(rig.out, QUAD));
    EXPECT_BYTES(rig.out + QUAD, rig.in, CE_DMA_MAX_BYTES);
    EXPECT(is_zero(rig.out + QUAD + CE_DMA_MAX_BYTES, QUAD));
}

static int move_own_slice(SchedTask *s, void *rbuf, void *wbuf) {
    return copy_first_line(s);
}
CE_DEFINE_CPU_TASK(move_own_slice);

TEST(the_address_of_a_sliced_remote_entry_is_that_of_the_slice) {
    Rig rig = new_rig();
    HTask t = rig_task(tm, CE_TASK(move_own_slice), rig);
    ce_slice_input(t, 0, ce_elements(LINE));
    ce_slice_output(t, 0, ce_elements(LINE));
    EXPECT_OK(ce_iterate(t, RIG_BYTES / LINE, 1, 1));
    EXPECT_OK(ce_wait(t));
    EXPECT_BYTES(rig.out, rig.in, RIG_BYTES);
}

static int reverse_quads(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *local = ce_ls_alloc(s, CE_DMA_MAX_LIST * QUAD);
    ce_dma_element list[CE_DMA_MAX_LIST];
    for (int i = 0; i < CE_DMA_MAX_LIST; i++)
        list[i] = (ce_dma_element){in_at(s, i * 2 * QUAD), QUAD};
    ce_dma_get_list(s, local, list, CE_DMA_MAX_LIST, 4, CE_UNORDERED);
    notes_of(s, wbuf)[0] = ce_dma_room(s);
    /* The get is still pending, so this also shows that it has its own copy of the list. */
    for (int i = 0; i < CE_DMA_MAX_LIST; i++)
        list[i].remote = out_at(s, (CE_DMA_MAX_LIST - 1 - i) * QUAD);
    ce_dma_put_list(s, local, list, CE_DMA_MAX_LIST, 4, CE_FENCE);
    ce_dma_wait_all(s, CE_TAG(4));
    return 0;
}
CE_DEFINE_CPU_TASK(reverse_quads);

TEST(a_list_of_2048_elements_is_one_command) {
    ce_stats before = ce_get_stats(tm);
    Rig rig = run_rig(tm, CE_TASK(reverse_quads), 0);
    EXPECT_NOTES(rig, CE_DMA_QUEUE_DEPTH - 1);
    for (int i = 0; i < CE_DMA_MAX_LIST; i++)
        if (!EXPECT_BYTES(rig.out + (CE_DMA_MAX_LIST - 1 - i) * QUAD, rig.in + i * 2 * QUAD, QUAD))
            break;

    /* The notes move by DMA too, in a few commands. */
    EXPECT_OK(ce_wait_all(tm));
    ce_stats now = ce_get_stats(tm);
    EXPECT(now.dma_gets > before.dma_gets && now.dma_gets < before.dma_gets + 10);
    EXPECT(now.dma_puts > before.dma_puts && now.dma_puts < before.dma_puts + 10);
    EXPECT(now.dma_get_bytes >= before.dma_get_bytes + CE_DMA_MAX_LIST * QUAD);
    EXPECT(now.dma_put_bytes >= before.dma_put_bytes + CE_DMA_MAX_LIST * QUAD);
}

/* A list of mixed sizes, and where each of its transfers must lie in the store. */
static const struct {
    int remote, bytes, local;
} pieces[] = {{1003, 1, 11}, {2004, 4, 20}, {3008, 32, 32}, {4008, 8, 72}, {5006, 2, 94}, {6000, 16, 96}};

enum { IMAGE_AT = 8192 };

static int move_pieces(SchedTask *s, void *rbuf, void *wbuf) {
    uint8_t *local = memset(ce_ls_alloc(s, LINE), 0, LINE);
    ce_dma_element from[COUNT_OF(pieces)], to[COUNT_OF(pieces)];
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        from[i] = (ce_dma_element){in_at(s, pieces[i].remote), (size_t)pieces[i].bytes};
        to[i] = (ce_dma_element){out_at(s, pieces[i].remote), (size_t)pieces[i].bytes};
    }
    ce_dma_get_list(s, local, from, COUNT_OF(pieces), 0, CE_UNORDERED);
    ce_dma_put_list(s, local, to, COUNT_OF(pieces), 0, CE_BARRIER);
    put_now(s, local, out_at(s, IMAGE_AT), LINE);
    return 0;
}
CE_DEFINE_CPU_TASK(move_pieces);

TEST(the_local_side_of_a_list_advances_to_16_byte_boundaries) {
    Rig rig = run_rig(tm, CE_TASK(move_pieces), 0);
    uint8_t *expected = test_memory(RIG_BYTES);
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        memcpy(expected + pieces[i].remote, rig.in + pieces[i].remote, (size_t)pieces[i].bytes);
        memcpy(expected + IMAGE_AT + pieces[i].local, rig.in + pieces[i].remote, (size_t)pieces[i].bytes);
    }
    EXPECT_BYTES(rig.out, expected, RIG_BYTES);
}

static int put_from_entry(SchedTask *s, void *rbuf, void *wbuf) {
    put_now(s, ce_get_input(s, rbuf, 1), out_at(s, 0), LINE);
    get_now(s, notes_of(s, wbuf), in_at(s, 0), LINE);
    return 0;
}
CE_DEFINE_CPU_TASK(put_from_entry);

TEST(ordinary_entries_lie_in_the_store_and_serve_as_the_local_side) {
    Rig rig = new_rig();
    HTask t = rig_task(tm, CE_TASK(put_from_entry), rig);
    ce_set_input(t, 1, rig.in + LINE, LINE);
    EXPECT_OK(ce_wait(spawned(t)));
    EXPECT_BYTES(rig.out, rig.in + LINE, LINE);
    EXPECT_BYTES(rig.notes, rig.in, LINE);
}
