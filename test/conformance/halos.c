/* The shape that a body gets for an input slice and its halo, against plain interval arithmetic. */
#include "support.h"
#include "tasks/survey.h"

CE_EXTERN_TASK(survey_slice);

/* One axis of a buffer, cut into parts that start `step` apart. */
typedef struct Axis {
    int64_t size, step, part, halo;
} Axis;

/* A part is [start, end), and with its halo [low, high). */
typedef struct Span {
    int64_t low, start, end, high;
} Span;

static const Axis one_row = {1, 1, 1, 0};

static int64_t clamp(int64_t position, Axis axis) {
    return position < 0 ? 0 : position > axis.size ? axis.size : position;
}

static Span span_of(Axis axis, size_t index) {
    int64_t start = (int64_t)index * axis.step, end = start + axis.part;
    return (Span){clamp(start - axis.halo, axis), start, clamp(end, axis), clamp(end + axis.halo, axis)};
}

static size_t part_count(Axis axis) {
    return (size_t)((axis.size + axis.step - 1) / axis.step);
}

static SliceView expected_view(const uint8_t *bytes, int64_t pitch, Span x, Span y) {
    SliceView view = {.shape = {.planes = 1,
                                .bytes = x.end - x.start,
                                .rows = y.end - y.start,
                                .pitch = pitch,
                                .before = x.start - x.low,
                                .after = x.high - x.end,
                                .above = y.start - y.low,
                                .below = y.high - y.end}};
    for (int64_t row = y.low; row < y.high; row++)
        for (int64_t column = x.low; column < x.high; column++)
            view.sum += bytes[row * pitch + column];
    return view;
}

static void check_shapes(TaskManager *tm, ce_slice slice, Axis across, Axis down) {
    size_t size = (size_t)(across.size * down.size), nx = part_count(across), ny = part_count(down);
    uint8_t *bytes = test_memory(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(1 + i * i % 251);
    SliceView *views = test_memory(nx * ny * sizeof *views);
    HTask t = task_writing(tm, CE_TASK(survey_slice), views, nx * ny * sizeof *views);
    ce_set_input(t, 0, bytes, size);
    ce_slice_input(t, 0, slice);
    EXPECT_OK(ce_iterate(t, nx, ny, 1));
    EXPECT_OK(ce_wait(t));
    for (size_t i = 0; i < nx * ny; i++) {
        SliceView expected =
            expected_view(bytes, slice.pitch, span_of(across, i % nx), span_of(down, i / nx));
        expected.shape.pitch = expected_pitch(tm, slice.pitch, views[i].shape.pitch);
        set_context("index (%zu, %zu)", i % nx, i / nx);
        if (!EXPECT_BYTES(&views[i], &expected, sizeof expected))
            return;
    }
}

TEST(halo_of_a_run_is_clipped_at_both_ends) {
    check_shapes(tm, ce_with_halo(ce_elements(8), 3, 0), (Axis){98, 8, 8, 3}, one_row);
}

TEST(halo_may_be_wider_than_the_buffer) {
    check_shapes(tm, ce_with_halo(ce_elements(1), 500, 0), (Axis){20, 1, 1, 500}, one_row);
}

TEST(halo_of_a_tile_is_clipped_on_all_four_sides) {
    check_shapes(tm, ce_with_halo(ce_tiles(8, 4, 34), 3, 2), (Axis){34, 8, 8, 3}, (Axis){21, 4, 4, 2});
}

TEST(input_slices_may_overlap) {
    check_shapes(tm, (ce_slice){.stride_x = 3, .bytes = 10}, (Axis){100, 3, 10, 0}, one_row);
}

TEST(slice_of_all_zeros_is_the_whole_entry) {
    check_shapes(tm, (ce_slice){0}, (Axis){100, 100, 100, 0}, one_row);
}
