/* Slices, against a visit to each byte of each slice. */
#include "core/task/walk.h"
#include "unit.h"

#include <string.h>

enum { MOST_BYTES = 192, MOST_GROUPS = 4, CASES = 30000 };

struct sample {
    int64_t groups[3];
    struct slicing slicing;
};

static int64_t any_stride(int64_t likely) {
    return below(3) == 0 ? 0 : (below(3) ? likely : 1 + below(24)) * (below(8) ? 1 : -1);
}

static void draw_sample(struct sample *sample, bool is_output) {
    ce_slice slice = {.offset = below(2) ? 0 : below(60), .bytes = 1 + below(8)};
    for (int axis = 0; axis < 3; axis++)
        sample->groups[axis] = axis == 2 && below(2) ? 1 : 1 + below(MOST_GROUPS);
    int64_t row = slice.bytes * sample->groups[0];
    if (below(2))
        slice.pitch = below(2) ? row : 1 + below(24), slice.rows = 1 + below(3);
    int64_t band = slice.pitch ? slice.pitch * slice.rows : row;
    slice.stride_x = any_stride(slice.bytes);
    slice.stride_y = any_stride(band);
    slice.stride_z = any_stride(band * sample->groups[1]);
    if (slice.pitch && below(3) == 0) {
        slice.planes = 1 + below(3),
        slice.plane_pitch = slice.pitch * (below(2) ? 1 + below(4) : slice.rows * sample->groups[1]);
        slice.stride_z = any_stride(slice.planes * slice.plane_pitch);
    }
    if (!is_output)
        slice.halo = below(4), slice.halo_rows = slice.pitch ? below(3) : 0,
        slice.halo_planes = slice.planes ? below(2) : 0;
    int64_t size = below(2) ? band * sample->groups[1] * sample->groups[2] : 1 + below(MOST_BYTES);
    size = ce_least_(size, MOST_BYTES);
    if (slice.planes)
        size = slice.plane_pitch * ce_least_(1 + below(6), MOST_BYTES / slice.plane_pitch);
    uintptr_t start = (uintptr_t)below(MOST_BYTES / 2);
    sample->slicing = (struct slicing){{start, start + (uintptr_t)size}, slice, sample->groups};
}

/* What the slices of a piece touch. */
struct survey {
    bool is_inside, overlaps;
    bool coincides; /* at indices that differ along an axis with a stride */
    bool touched[2 * MOST_BYTES];
    struct range hull;
};

static void visit_slice(struct survey *survey, const struct slicing *slicing, int64_t start) {
    ce_shape shape = ce_clip_(slicing->slice, (int64_t)range_bytes(slicing->range), start);
    int64_t rows = shape.above + shape.rows + shape.below;
    for (int64_t line = 0; line < rows * (shape.front + shape.planes + shape.back); line++) {
        int64_t first = start + (line / rows - shape.front) * shape.plane_pitch +
                        (line % rows - shape.above) * shape.pitch;
        for (int64_t i = -shape.before; i < shape.bytes + shape.after; i++) {
            uintptr_t at = slicing->range.start + (uintptr_t)(first + i);
            survey->overlaps |= survey->touched[at];
            survey->touched[at] = true;
            survey->hull = range_hull(survey->hull, (struct range){at, at + 1});
        }
    }
}

static struct survey survey_of(const struct slicing *slicing, int axis, struct piece piece) {
    struct survey survey = {.is_inside = true, .hull = NO_BYTES};
    const ce_slice *slice = &slicing->slice;
    const int64_t *groups = slicing->groups;
    bool starts[MOST_BYTES] = {false};
    for (int64_t i = 0; i < groups[0] * groups[1] * groups[2]; i++) {
        int64_t at[3] = {i % groups[0], i / groups[0] % groups[1], i / groups[0] / groups[1]};
        int64_t start =
            slice->offset + at[0] * slice->stride_x + at[1] * slice->stride_y + at[2] * slice->stride_z;
        survey.is_inside &= start >= 0 && start < (int64_t)range_bytes(slicing->range);
        if (!survey.is_inside || (piece.end && (at[axis] < piece.first || at[axis] >= piece.end)))
            continue;
        bool is_repeat =
            (at[0] && !slice->stride_x) || (at[1] && !slice->stride_y) || (at[2] && !slice->stride_z);
        survey.coincides |= starts[start] && !is_repeat;
        if (!starts[start])
            visit_slice(&survey, slicing, start);
        starts[start] = true;
    }
    return survey;
}

static struct survey draw_inside(struct sample *sample, bool is_output) {
    for (;;) {
        draw_sample(sample, is_output);
        struct survey survey = survey_of(&sample->slicing, 0, WHOLE_TASK);
        EXPECT(!slice_fault(&sample->slicing.slice, is_output));
        EXPECT_EQUAL(slicing_is_inside(&sample->slicing), survey.is_inside);
        if (survey.is_inside)
            return survey;
    }
}

/* A tile that is cut short at the end of its row may be given too much. */
TEST(hull_of_a_piece_has_all_that_its_slices_touch) {
    struct sample sample;
    for (int i = 0; i < CASES; i++) {
        set_context("case %d", i);
        draw_inside(&sample, false);
        int axis = (int)below(3);
        struct range groups = any_range(sample.groups[axis], sample.groups[axis]);
        struct piece piece = {(int64_t)groups.start, (int64_t)groups.end};
        struct range hull = slicing_hull(&sample.slicing, axis, piece),
                     touched = survey_of(&sample.slicing, axis, piece).hull;
        if (!EXPECT(range_contains(hull, touched) && range_contains(sample.slicing.range, hull)) ||
            (!sample.slicing.slice.pitch && !EXPECT_RANGE(hull, touched)))
            return;
    }
}

TEST(footprints_of_a_piece_are_just_what_its_slices_touch) {
    struct sample sample;
    for (int i = 0; i < CASES; i++) {
        set_context("case %d", i);
        draw_inside(&sample, below(2));
        int axis = (int)below(3);
        struct range groups = any_range(sample.groups[axis], sample.groups[axis]);
        struct piece piece =
            below(2) ? WHOLE_TASK : (struct piece){(int64_t)groups.start, (int64_t)groups.end};
        struct survey expected = survey_of(&sample.slicing, axis, piece), seen = {0};
        struct walk walk;
        for (walk_slices(&walk, &sample.slicing, axis, piece); walk_next(&walk);)
            FOR_EACH_RUN (run, &walk.footprint)
                memset(seen.touched + run.start, true, range_bytes(run));
        if (!EXPECT_BYTES(seen.touched, expected.touched, sizeof seen.touched))
            return;
    }
}

static int footprint_count(size_t size, ce_slice slice, int64_t nx, int64_t ny, int64_t nz) {
    int count = 0;
    struct slicing slicing = {{0, size}, slice, (int64_t[]){nx, ny, nz}};
    struct walk walk;
    for (walk_slices(&walk, &slicing, 0, WHOLE_TASK); walk_next(&walk);)
        count++;
    return count;
}

TEST(usual_slices_make_one_footprint_and_others_few) {
    enum { N = 1000, PLANE = N * N };
    ce_slice boxes = ce_with_halo_planes(ce_with_halo(ce_boxes(16, 16, 16, N, PLANE), 1, 1), 1);
    EXPECT_EQUAL(footprint_count(N, ce_with_halo(ce_elements(3), 2, 0), 334, 1, 1), 1);
    EXPECT_EQUAL(footprint_count(PLANE, ce_with_halo(ce_tiles(7, 7, N), 1, 1), 143, 20, 1), 1);
    EXPECT_EQUAL(footprint_count((size_t)N * PLANE, boxes, 63, 10, 63), 1);
    EXPECT_EQUAL(footprint_count(PLANE, (ce_slice){.stride_x = N + 1, .bytes = 1}, N, 1, 1), 1);
    EXPECT_EQUAL(footprint_count(PLANE, (ce_slice){.stride_x = 10, .bytes = 1, .halo = 1}, PLANE / 10, 1, 1),
                 2);
}

TEST(layout_tells_whether_slices_overlap_or_coincide) {
    struct sample sample;
    int seen[LAYOUT_NO_MEMORY + 1] = {0};
    for (int i = 0; i < CASES; i++) {
        set_context("case %d", i);
        struct survey survey = draw_inside(&sample, true);
        enum layout layout = slicing_layout(&sample.slicing);
        seen[layout]++;
        if (!EXPECT_EQUAL(layout == LAYOUT_OVERLAP, survey.overlaps) ||
            !EXPECT(layout >= LAYOUT_TANGLED || !survey.coincides))
            return;
    }
    for (enum layout layout = LAYOUT_APART; layout <= LAYOUT_OVERLAP; layout++)
        EXPECT(seen[layout] > CASES / 100);
}

TEST(two_entries_overlap_only_if_they_share_a_byte) {
    struct sample a, b;
    for (int i = 0; i < CASES; i++) {
        set_context("case %d", i);
        struct survey first = draw_inside(&a, true), second = draw_inside(&b, false);
        bool share = false;
        for (size_t at = 0; at < COUNT_OF(first.touched); at++)
            share |= first.touched[at] && second.touched[at];
        if (ranges_overlap(a.slicing.range, b.slicing.range) &&
            !EXPECT_EQUAL(slicings_compare(&a.slicing, &b.slicing), share ? LAYOUT_OVERLAP : LAYOUT_APART))
            return;
    }
}

TEST(slice_whose_start_overflows_is_not_inside) {
    struct slicing slicing = {{0, 100}, {.stride_x = INT64_C(1) << 62, .bytes = 1}, (int64_t[]){5, 1, 1}};
    EXPECT(!slicing_is_inside(&slicing));
}
