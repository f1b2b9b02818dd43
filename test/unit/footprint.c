/* Footprints, against a flag for each of their bytes. */
#include "containers/footprint.h"
#include "unit.h"

#include <string.h>

enum { SPACE = 1024, CASES = 20000 };

struct bytes {
    uint8_t counts[SPACE];
};

static void add_bytes(struct bytes *bytes, const struct footprint *footprint) {
    for (size_t plane = 0; plane < footprint->planes; plane++)
        for (size_t row = 0; row < footprint->rows; row++)
            for (size_t i = 0; i < footprint->bytes; i++)
                bytes->counts[footprint->start + plane * footprint->plane_pitch + row * footprint->pitch +
                              i]++;
}

static struct bytes bytes_of(const struct footprint *footprint) {
    struct bytes bytes = {0};
    add_bytes(&bytes, footprint);
    return bytes;
}

static struct footprint any_footprint(void) {
    size_t pitch = below(2) ? 12 : 1 + (size_t)below(18), rows = 1 + (size_t)below(6);
    return footprint_of_box((uintptr_t)below(150), 1 + (size_t)below((int64_t)pitch), rows, pitch,
                            below(2) ? 1 : 1 + (size_t)below(4),
                            below(2) ? 6 * pitch : rows * pitch + (size_t)below(30));
}

TEST(runs_of_a_footprint_are_its_bytes) {
    for (int i = 0; i < CASES / 10; i++) {
        struct footprint footprint = any_footprint();
        struct bytes expected = bytes_of(&footprint), seen = {0};
        FOR_EACH_RUN (run, &footprint)
            memset(seen.counts + run.start, 1, range_bytes(run));
        if (!EXPECT_BYTES(&seen, &expected, sizeof seen))
            return;
    }
}

TEST(footprints_overlap_just_if_they_share_a_byte) {
    for (int i = 0; i < CASES; i++) {
        set_context("case %d", i);
        struct footprint a = any_footprint(), b = any_footprint();
        struct bytes both = bytes_of(&a);
        add_bytes(&both, &b);
        if (!EXPECT_EQUAL(footprints_overlap(&a, &b), memchr(&both, 2, sizeof both) != NULL))
            return;
    }
}

TEST(subtraction_takes_away_only_bytes_of_the_hole) {
    for (int i = 0; i < CASES / 4; i++) {
        set_context("case %d", i);
        struct footprint whole = any_footprint(), hole = any_footprint(), remains[MAX_FOOTPRINT_REMAINS];
        int count = footprint_subtract(&whole, &hole, remains);
        bool are_alike =
            whole.pitch == hole.pitch && whole.plane_pitch == hole.plane_pitch && !whole.plane_pitch;
        if (count < 0) {
            EXPECT(!are_alike || !footprints_overlap(&whole, &hole));
            continue;
        }
        struct bytes before = bytes_of(&whole), cut = bytes_of(&hole), after = {0};
        while (count-- > 0)
            add_bytes(&after, &remains[count]);
        bool is_right = memcmp(&before, &after, sizeof after) != 0;
        for (size_t at = 0; at < SPACE; at++)
            is_right &= after.counts[at] == before.counts[at] || (!after.counts[at] && cut.counts[at]);
        if (!EXPECT(is_right))
            return;
    }
}
