/* The plain filter: spawns the stages in order, and lets the runtime infer what waits for what. Only the
 * final wait is checked, since it also reports a spawn that was refused. */
#include "filter.h"

CE_EXTERN_TASK(extend);
CE_EXTERN_TASK(spinFact);
CE_EXTERN_TASK(bitReverse);
CE_EXTERN_TASK(butterfly);
CE_EXTERN_TASK(transpose);
CE_EXTERN_TASK(highPassFilter);
CE_EXTERN_TASK(norm);
CE_EXTERN_TASK(stretch);

enum { COMPLEX_BYTES = 2 * sizeof(float), TILE_SIDE = 16 };

typedef enum Direction { FORWARD, INVERSE } Direction;

typedef struct PlainFilter {
    Filter base;
    void *factors;        /* for the longer side; the shorter one skips through them */
    size_t factor_count;  /* half the longer side */
    void *matrix, *spare; /* a stage that cannot work in place writes to the spare, and they swap */
    size_t columns, rows; /* of the matrix as it lies now */
    float peak;
} PlainFilter;

static size_t row_bytes(const PlainFilter *f) {
    return f->columns * COMPLEX_BYTES;
}

static size_t matrix_bytes(const PlainFilter *f) {
    return f->base.padded_width * f->base.padded_height * COMPLEX_BYTES;
}

static void swap_buffers(PlainFilter *f) {
    void *matrix = f->matrix;
    f->matrix = f->spare;
    f->spare = matrix;
}

static void read_rows(HTask t, const void *address, size_t bytes_per_row, size_t rows) {
    ce_set_input(t, 0, address, bytes_per_row * rows);
    ce_slice_input(t, 0, ce_rows(bytes_per_row));
}

static void update_rows(HTask t, void *address, size_t bytes_per_row, size_t rows) {
    ce_set_output(t, 0, address, bytes_per_row * rows);
    ce_slice_output(t, 0, ce_rows(bytes_per_row));
}

static void write_rows(HTask t, void *address, size_t bytes_per_row, size_t rows) {
    update_rows(t, address, bytes_per_row, rows);
    ce_overwrite(t, 0);
}

static void spawn_spin_fact(const PlainFilter *f) {
    HTask t = ce_create_task(f->base.tm, CE_TASK(spinFact));
    ce_set_output(t, 0, f->factors, f->factor_count * COMPLEX_BYTES);
    ce_slice_output(t, 0, ce_elements(COMPLEX_BYTES));
    ce_overwrite(t, 0);
    ce_iterate(t, f->factor_count, 1, 1);
}

/* Fills `rows` rows of the matrix from `first_row` on. Below the picture, its rows are read upwards. */
static void spawn_extend(const PlainFilter *f, const void *pixels, size_t first_row, size_t rows) {
    PixelFormat format = f->base.format;
    size_t pitch = format.width * pixel_bytes(format.type);
    ce_slice source = ce_rows(pitch);
    if (first_row == format.height) {
        source.offset = (int64_t)((format.height - 1) * pitch);
        source.stride_y = -source.stride_y;
    }
    HTask t = ce_create_task(f->base.tm, CE_TASK(extend));
    ce_set_input(t, 0, pixels, pitch * format.height);
    ce_slice_input(t, 0, source);
    write_rows(t, (char *)f->matrix + first_row * row_bytes(f), row_bytes(f), rows);
    ce_set_param(t, 0, (int64_t)format.width);
    ce_set_param(t, 1, format.type == PIXEL_FLOAT);
    ce_iterate(t, f->columns, rows, 1);
}

static void spawn_bit_reverse(PlainFilter *f) {
    HTask t = ce_create_task(f->base.tm, CE_TASK(bitReverse));
    read_rows(t, f->matrix, row_bytes(f), f->rows);
    write_rows(t, f->spare, row_bytes(f), f->rows);
    ce_iterate(t, f->columns, f->rows, 1);
    swap_buffers(f);
}

static void spawn_butterfly(const PlainFilter *f, size_t span, Direction direction) {
    HTask t = ce_create_task(f->base.tm, CE_TASK(butterfly));
    ce_set_input(t, 0, f->factors, f->factor_count * COMPLEX_BYTES);
    update_rows(t, f->matrix, row_bytes(f), f->rows);
    ce_set_param(t, 0, (int64_t)span);
    ce_set_param(t, 1, (int64_t)(f->factor_count / span));
    ce_set_param(t, 2, direction == INVERSE);
    ce_iterate(t, f->columns / 2, f->rows, 1);
}

static void spawn_transpose(PlainFilter *f) {
    size_t columns = f->columns, rows = f->rows;
    size_t across = columns < TILE_SIDE ? columns : TILE_SIDE, down = rows < TILE_SIDE ? rows : TILE_SIDE;

    /* Group (x, y) reads tile (x, y) and writes tile (y, x). */
    ce_slice target = ce_tiles(down * COMPLEX_BYTES, across, rows * COMPLEX_BYTES);
    int64_t stride_x = target.stride_x;
    target.stride_x = target.stride_y;
    target.stride_y = stride_x;

    HTask t = ce_create_task(f->base.tm, CE_TASK(transpose));
    ce_set_input(t, 0, f->matrix, matrix_bytes(f));
    ce_slice_input(t, 0, ce_tiles(across * COMPLEX_BYTES, down, row_bytes(f)));
    ce_set_output(t, 0, f->spare, matrix_bytes(f));
    ce_slice_output(t, 0, target);
    ce_overwrite(t, 0);
    ce_iterate_groups(t, columns / across, rows / down, 1, across, down, 1);

    swap_buffers(f);
    f->columns = rows;
    f->rows = columns;
}

/* The spectrum lies transposed: v runs along its rows. */
static void spawn_high_pass_filter(const PlainFilter *f) {
    StopBand band = stop_band(f->base.padded_width, f->base.padded_height, f->base.cutoff);
    HTask t = ce_create_task(f->base.tm, CE_TASK(highPassFilter));
    update_rows(t, f->matrix, row_bytes(f), f->rows);
    ce_set_param(t, 0, band.v_scale);
    ce_set_param(t, 1, band.u_scale);
    ce_set_param(t, 2, band.radius_squared);
    ce_iterate(t, f->columns, f->rows, 1);
}

/* Its index space is the picture's, which crops the margins. */
static void spawn_norm(PlainFilter *f) {
    PixelFormat format = f->base.format;
    HTask t = ce_create_task(f->base.tm, CE_TASK(norm));
    read_rows(t, f->matrix, row_bytes(f), format.height);
    write_rows(t, f->spare, format.width * sizeof(float), format.height);
    ce_set_output(t, 1, &f->peak, sizeof f->peak);
    ce_reduce(t, 1, CE_MAX, CE_FLOAT);
    ce_set_param_float(t, 0, 1 / (float)(f->columns * f->rows));
    ce_iterate(t, format.width, format.height, 1);
    swap_buffers(f);
}

static HTask spawn_stretch(const PlainFilter *f, uint8_t *result) {
    PixelFormat format = f->base.format;
    HTask t = ce_create_task(f->base.tm, CE_TASK(stretch));
    read_rows(t, f->matrix, format.width * sizeof(float), format.height);
    ce_set_input(t, 1, &f->peak, sizeof f->peak);
    write_rows(t, result, format.width, format.height);
    ce_set_param_float(t, 0, (float)(FLAT_SHARE * format.white));
    ce_iterate(t, format.width, format.height, 1);
    return t;
}

static void transform_rows(PlainFilter *f, Direction direction) {
    spawn_bit_reverse(f);
    for (size_t span = 1; span < f->columns; span *= 2)
        spawn_butterfly(f, span, direction);
}

/* Leaves the matrix transposed, so a second transform turns it back. */
static void transform(PlainFilter *f, Direction direction) {
    transform_rows(f, direction);
    spawn_transpose(f);
    transform_rows(f, direction);
}

/* This waits, since the host must have the peak back before it can clear it for the next picture. */
static ce_status run(Filter *filter, const void *pixels, uint8_t *result) {
    PlainFilter *f = (PlainFilter *)filter;
    size_t height = filter->format.height;
    f->peak = 0;
    spawn_extend(f, pixels, 0, height);
    if (f->rows > height)
        spawn_extend(f, pixels, height, f->rows - height);
    transform(f, FORWARD);
    spawn_high_pass_filter(f);
    transform(f, INVERSE);
    spawn_norm(f);
    filter->last_task = spawn_stretch(f, result);
    return ce_wait_all(filter->tm);
}

static ce_status prepare(Filter *filter) {
    PlainFilter *f = (PlainFilter *)filter;
    f->columns = filter->padded_width;
    f->rows = filter->padded_height;
    f->factor_count = ((f->columns > f->rows ? f->columns : f->rows) + 1) / 2;
    f->factors = ce_allocate_scratch(filter->tm, f->factor_count * COMPLEX_BYTES);
    f->matrix = ce_allocate_scratch(filter->tm, matrix_bytes(f));
    f->spare = ce_allocate_scratch(filter->tm, matrix_bytes(f));
    if (!f->factors || !f->matrix || !f->spare)
        return CE_ERR_MEMORY;
    spawn_spin_fact(f);
    return ce_wait_all(filter->tm);
}

static void destroy(Filter *filter) {
    PlainFilter *f = (PlainFilter *)filter;
    ce_free(filter->tm, f->factors);
    ce_free(filter->tm, f->matrix);
    ce_free(filter->tm, f->spare);
}

const FilterStages plain_stages = {sizeof(PlainFilter), prepare, run, destroy, .waits = true};
