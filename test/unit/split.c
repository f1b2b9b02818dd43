/* The arithmetic of pieces, parts and claims. */
#include "core/schedule/split.h"
#include "unit.h"

static struct piece any_piece(void) {
    int64_t first = below(1000), length = 1 + (below(1 << 30) << below(32) >> below(60));
    return (struct piece){first, first + length};
}

TEST(pieces_by_weight_tile_the_whole_in_proportion) {
    for (int i = 0; i < 20000; i++) {
        struct piece all = any_piece();
        int64_t total = 1 + below(2000), at = all.first;
        for (int64_t first = 0, end; first < total; first = end) {
            end = first + 1 + below(total - first);
            struct piece piece = split_by_weight(all, first, end, total);
            __extension__ __int128 share = (__int128)(all.end - all.first) * end;
            if (!EXPECT_EQUAL(piece.first, at) ||
                !EXPECT_EQUAL(piece.end, all.first + (share + total - 1) / total))
                return;
            at = piece.end;
        }
        EXPECT_EQUAL(at, all.end);
    }
}

TEST(parts_tile_the_whole_evenly_and_long_ones_are_aligned) {
    for (int i = 0; i < 20000; i++) {
        struct piece all = any_piece();
        int count = 1 + (int)below(20);
        int64_t at = all.first, mean = (all.end - all.first) / count;
        for (int number = 0; number < count; number++) {
            struct piece part = split_part(all, number, count);
            int64_t excess = part.end - part.first - mean, most = mean < 512 ? 1 : 2 * CLAIM_ALIGNMENT;
            if (!EXPECT_EQUAL(part.first, at) || !EXPECT(-most <= excess && excess <= most) ||
                !EXPECT(mean < 512 || (part.first - all.first) % CLAIM_ALIGNMENT == 0))
                return;
            at = part.end;
        }
        EXPECT_EQUAL(at, all.end);
    }
}

static int count_claims(int64_t units, int64_t ns_each) {
    struct pace pace = {0};
    int claims = 0;
    for (; pace.done < units; claims++) {
        int64_t left = units - pace.done, claim = split_claim(&pace, left);
        if (!EXPECT(claim > 0 && claim <= left) ||
            !EXPECT(claim == left || claim < CLAIM_ALIGNMENT || claim % CLAIM_ALIGNMENT == 0))
            break;
        pace.timed = pace.done += claim;
        pace.timed_ns += claim * ns_each;
    }
    return claims;
}

TEST(claims_use_up_a_part_in_few_steps_and_cheap_units_in_fewer) {
    for (int i = 0; i < 2000; i++) {
        int64_t units = 1 + (below(1 << 30) >> below(30));
        int dear = count_claims(units, 1000000), cheap = count_claims(units, 1);
        EXPECT(dear < 60 && (units < 100 ? cheap <= dear : cheap < dear));
    }
}

TEST(part_opens_when_enough_work_is_left) {
    struct piece few = {0, FEW_UNITS - 1}, many = {0, 1000}, first = {0, 1};
    EXPECT(split_should_open(&(struct pace){0}, few, first, false));
    EXPECT(!split_should_open(&(struct pace){0}, few, few, false));
    EXPECT(!split_should_open(&(struct pace){0}, many, first, false));
    struct pace pace = {.done = 100, .timed = 100, .timed_ns = OPEN_PART_NS};
    EXPECT(split_should_open(&pace, many, (struct piece){100, 850}, false));
    EXPECT(!split_should_open(&pace, many, (struct piece){100, 850}, true));
    EXPECT(!split_should_open(&pace, many, (struct piece){100, 950}, false));
}
