/* The tuned filter on GPUs: four launches, between which everything stays on the device. */
#include "filter.h"
#include "layout.h"
#include "tasks.h"

enum {
    /* A shorter side repeats up to this length, which leaves the result as it is and saves compiling a
     * kernel for each small size. */
    SHORTEST_LINE = 256,
    FEWEST_GROUP_ITEMS = 64, /* short lines share a group, to fill a wavefront */
    MOST_GROUP_ITEMS = 512,  /* more would run out of registers */
    COLUMNS_A_GROUP = 2,     /* a pair of rows of them is a whole 32-byte sector of memory */
    STRETCH_ITEMS = 128,
};

/* How a group is laid over lines of one length; see layout.h. */
typedef struct LineShape {
    const LineTasks *tasks;
    size_t length, items, lines;
} LineShape;

typedef struct GpuFilter {
    Filter base;
    LineShape row, column;
    size_t row_pairs, row_runs, stop_columns, stretch_items;
    StopBand band;
    void *factors, *spectrum, *magnitudes, *scales, *peak;
} GpuFilter;

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t groups_for(size_t count, size_t per_group) {
    return (count + per_group - 1) / per_group;
}

static size_t local_bytes(size_t items) {
    return items * LOCAL_FLOATS_PER_ITEM * sizeof(float);
}

static bool fits_device(size_t items, ce_info info) {
    return items <= info.max_group_items && local_bytes(items) <= info.max_local_bytes;
}

/* With a third pass, the block of slots x slots points that the second leaves must fit one round. */
static bool can_regroup(size_t slots, size_t length) {
    return length <= slots * slots || length / slots * ROUND_POINTS >= slots * slots;
}

/* The fewest slots that suit the length and the device. If none do, the launch is refused with the reason. */
static LineShape shape_for(size_t padded, size_t wanted_lines, ce_info info) {
    size_t length = larger(padded, SHORTEST_LINE);
    const LineTasks *tasks = line_tasks;
    for (const LineTasks *next = tasks + 1; next < line_tasks + LINE_TASK_KINDS; tasks = next++) {
        size_t items = length / tasks->slots;
        if ((items <= tasks->most_items && fits_device(items, info)) || !can_regroup(next->slots, length))
            break;
    }
    size_t items = length / tasks->slots, lines = groups_for(FEWEST_GROUP_ITEMS, items);
    if (items * wanted_lines <= MOST_GROUP_ITEMS && fits_device(items * wanted_lines, info))
        lines = larger(lines, wanted_lines);
    return (LineShape){tasks, length, items, lines};
}

static size_t factor_count(const GpuFilter *f) {
    return larger(f->row.length, f->column.length);
}

/* No stage touches the columns that fill up the last strip. */
static size_t spectrum_bytes(const GpuFilter *f) {
    return groups_for(f->row.length / 2 + 1, STRIP_COLUMNS) * STRIP_COLUMNS * f->row_pairs * sizeof(float4);
}

static size_t pixel_count(const GpuFilter *f) {
    return f->base.format.width * f->base.format.height;
}

static size_t magnitude_bytes(const GpuFilter *f) {
    return f->row_pairs * f->row_runs * RUN_PIXELS * sizeof(uint32_t);
}

static size_t scale_bytes(const GpuFilter *f) {
    return f->row_pairs * sizeof(float);
}

static void overwrite(HTask t, size_t i, void *address, size_t bytes) {
    ce_set_output(t, i, address, bytes);
    ce_overwrite(t, i);
}

static HTask create_stage(const GpuFilter *f, const ce_definition *definition) {
    const int64_t params[PARAM_COUNT] = {
        [PARAM_WIDTH] = (int64_t)f->base.format.width,
        [PARAM_HEIGHT] = (int64_t)f->base.format.height,
        [PARAM_PADDED_WIDTH] = (int64_t)f->base.padded_width,
        [PARAM_PADDED_HEIGHT] = (int64_t)f->base.padded_height,
        [PARAM_ROW_PAIRS] = (int64_t)f->row_pairs,
        [PARAM_ROW_RUNS] = (int64_t)f->row_runs,
        [PARAM_HAS_FLOATS] = f->base.format.type == PIXEL_FLOAT,
        [PARAM_STOP_COLUMNS] = (int64_t)f->stop_columns,
        [PARAM_U_SCALE] = f->band.u_scale,
        [PARAM_V_SCALE] = f->band.v_scale,
        [PARAM_RADIUS_SQUARED] = f->band.radius_squared,
    };
    HTask t = ce_create_task(f->base.tm, definition);
    for (size_t i = 0; i < PARAM_COUNT; i++)
        ce_set_param(t, i, params[i]);
    return t;
}

static HTask create_line_task(const GpuFilter *f, const ce_definition *definition) {
    HTask t = create_stage(f, definition);
    ce_set_input(t, 0, f->factors, factor_count(f) * sizeof(float2));
    return t;
}

static void iterate_lines(HTask t, LineShape shape, size_t count) {
    ce_set_local(t, local_bytes(shape.items * shape.lines));
    ce_iterate_groups(t, groups_for(count, shape.lines), 1, 1, shape.lines, shape.items, 1);
}

static void spawn_spin_factors(const GpuFilter *f) {
    HTask t = ce_create_task(f->base.tm, CE_TASK(spin_factors));
    overwrite(t, 0, f->factors, factor_count(f) * sizeof(float2));
    ce_iterate(t, factor_count(f), 1, 1);
}

static void spawn_forward_rows(const GpuFilter *f, const void *pixels) {
    HTask t = create_line_task(f, f->row.tasks->forward_rows);
    ce_set_input(t, 1, pixels, pixel_count(f) * pixel_bytes(f->base.format.type));
    overwrite(t, 0, f->spectrum, spectrum_bytes(f));
    overwrite(t, 1, f->peak, sizeof(float));
    iterate_lines(t, f->row, f->row_pairs);
}

/* A column that the stop band misses would come back as it is, so it is left out. */
static void spawn_filter_columns(const GpuFilter *f) {
    HTask t = create_line_task(f, f->column.tasks->filter_columns);
    ce_set_output(t, 0, f->spectrum, spectrum_bytes(f));
    iterate_lines(t, f->column, f->stop_columns);
}

static void spawn_inverse_rows(const GpuFilter *f) {
    HTask t = create_line_task(f, f->row.tasks->inverse_rows);
    ce_set_input(t, 1, f->spectrum, spectrum_bytes(f));
    overwrite(t, 0, f->magnitudes, magnitude_bytes(f));
    overwrite(t, 1, f->scales, scale_bytes(f));
    ce_set_output(t, 2, f->peak, sizeof(float));
    iterate_lines(t, f->row, f->row_pairs);
}

static HTask spawn_stretch_pixels(const GpuFilter *f, uint8_t *result) {
    HTask t = create_stage(f, CE_TASK(stretch_pixels));
    ce_set_input(t, 0, f->magnitudes, magnitude_bytes(f));
    ce_set_input(t, 1, f->scales, scale_bytes(f));
    ce_set_input(t, 2, f->peak, sizeof(float));
    overwrite(t, 0, result, pixel_count(f));
    ce_set_param_float(t, PARAM_FLAT_LIMIT, (float)(FLAT_SHARE * f->base.format.white));
    size_t groups = groups_for(f->row_runs, f->stretch_items * STRETCH_RUNS_PER_ITEM);
    ce_iterate_groups(t, groups, f->row_pairs, 1, f->stretch_items, 1, 1);
    return t;
}

static ce_status start(Filter *filter, const void *pixels, uint8_t *result) {
    const GpuFilter *f = (GpuFilter *)filter;
    spawn_forward_rows(f, pixels);
    spawn_filter_columns(f);
    spawn_inverse_rows(f);
    filter->last_task = spawn_stretch_pixels(f, result);
    return CE_OK;
}

static void lay_out(GpuFilter *f) {
    ce_info info = ce_get_info(f->base.tm);
    f->stretch_items = smaller(STRETCH_ITEMS, info.max_group_items);
    f->row = shape_for(f->base.padded_width, 1, info);
    f->column = shape_for(f->base.padded_height, COLUMNS_A_GROUP, info);
    f->row_pairs = groups_for(f->base.format.height, 2 * f->row.lines) * f->row.lines;
    f->row_runs = groups_for(f->base.format.width, RUN_PIXELS);
    f->band = stop_band(f->row.length, f->column.length, f->base.cutoff);
    f->stop_columns = count_stop_band_columns(f->band, f->row.length);
}

static ce_status prepare(Filter *filter) {
    GpuFilter *f = (GpuFilter *)filter;
    lay_out(f);
    f->factors = ce_allocate_scratch(filter->tm, factor_count(f) * sizeof(float2));
    f->spectrum = ce_allocate_scratch(filter->tm, spectrum_bytes(f));
    f->magnitudes = ce_allocate_scratch(filter->tm, magnitude_bytes(f));
    f->scales = ce_allocate_scratch(filter->tm, scale_bytes(f));
    f->peak = ce_allocate_scratch(filter->tm, sizeof(float));
    if (!f->factors || !f->spectrum || !f->magnitudes || !f->scales || !f->peak)
        return CE_ERR_MEMORY;
    spawn_spin_factors(f);
    return ce_wait_all(filter->tm);
}

static ce_status prepare_unpruned(Filter *filter) {
    GpuFilter *f = (GpuFilter *)filter;
    ce_status status = prepare(filter);
    f->stop_columns = f->row.length / 2 + 1;
    return status;
}

static void destroy(Filter *filter) {
    const GpuFilter *f = (GpuFilter *)filter;
    void *const buffers[] = {f->factors, f->spectrum, f->magnitudes, f->scales, f->peak};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        ce_free(filter->tm, buffers[i]);
}

const FilterStages tuned_gpu_stages = {sizeof(GpuFilter), prepare, start, .destroy = destroy};
const FilterStages unpruned_gpu_stages = {sizeof(GpuFilter), prepare_unpruned, start, .destroy = destroy};
