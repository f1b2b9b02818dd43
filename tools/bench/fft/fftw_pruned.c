/* Like the tuned stages, this stores and transforms only the columns that the stop band touches, subtracts
 * them from the picture, skips mirrored and cropped rows, fuses its passes while a row is in cache, and
 * keeps magnitudes in 16 bits. */
#include "passes.h"
#include "peer.h"

#include <fftw3.h>
#include <math.h>
#include <omp.h>
#include <string.h>

enum { STRIP_COLUMNS = 8, ROW_FLOATS = LARGEST_SIDE + 2 * STRIP_COLUMNS };

/* One row of a strip: a cache line. */
typedef struct Line {
    _Alignas(64) fftwf_complex bins[STRIP_COLUMNS];
} Line;

typedef struct RowBuffers {
    _Alignas(64) float reals[ROW_FLOATS];
    Line lines[ROW_FLOATS / (2 * STRIP_COLUMNS)];
} RowBuffers;

typedef struct PrunedFilter {
    Filter base;
    StopBand band;
    size_t strips, strip_lines, row_lines;
    Line *spectrum; /* strip after strip */
    uint16_t *magnitudes;
    float *row_peaks;
    RowBuffers *buffers; /* one for each thread */
    fftwf_plan forward_row, forward_strip, inverse_strip, inverse_row;
} PrunedFilter;

static void forward_row(const PrunedFilter *f, const uint8_t *pixels, size_t y) {
    RowBuffers *own = &f->buffers[omp_get_thread_num()];
    extend_row(own->reals, pixels + y * f->base.format.width, f->base.format.width, f->base.padded_width);
    fftwf_execute_dft_r2c(f->forward_row, own->reals, own->lines->bins);
    for (size_t strip = 0; strip < f->strips; strip++)
        f->spectrum[strip * f->strip_lines + y] = own->lines[strip];
}

/* Rows outside the stop band in every column go at once; only those at its edge go bin by bin. */
static void keep_stop_band(const PrunedFilter *f, Line *lines, size_t first_column) {
    size_t height = f->base.padded_height, widest = stop_band_reach(f->band, first_column);
    if (2 * widest <= height)
        memset(lines + widest, 0, (height + 1 - 2 * widest - (widest == 0)) * sizeof *lines);
    for (size_t column = 1; column < STRIP_COLUMNS; column++)
        for (size_t v = stop_band_reach(f->band, first_column + column); v < widest && 2 * v <= height; v++) {
            memset(lines[v].bins[column], 0, sizeof(fftwf_complex));
            memset(lines[(height - v) & (height - 1)].bins[column], 0, sizeof(fftwf_complex));
        }
}

static void filter_strip(const PrunedFilter *f, size_t strip) {
    Line *lines = f->spectrum + strip * f->strip_lines;
    size_t height = f->base.format.height;
    for (size_t y = height; y < f->base.padded_height; y++)
        lines[y] = lines[2 * height - 1 - y];
    fftwf_execute_dft(f->forward_strip, lines->bins, lines->bins);
    keep_stop_band(f, lines, strip * STRIP_COLUMNS);
    fftwf_execute_dft(f->inverse_strip, lines->bins, lines->bins);
}

static float inverse_row(const PrunedFilter *f, const uint8_t *pixels, size_t y) {
    RowBuffers *own = &f->buffers[omp_get_thread_num()];
    size_t width = f->base.format.width;
    for (size_t strip = 0; strip < f->strips; strip++)
        own->lines[strip] = f->spectrum[strip * f->strip_lines + y];
    memset(own->lines + f->strips, 0, (f->row_lines - f->strips) * sizeof(Line));
    fftwf_execute_dft_c2r(f->inverse_row, own->lines->bins, own->reals);
    float scale = 1 / (float)(f->base.padded_width * f->base.padded_height);
    float peak = subtract_from_pixels(own->reals, pixels + y * width, width, scale);
    pack_row(f->magnitudes + y * width, own->reals, width, peak > 0 ? UINT16_MAX / peak : 0);
    f->row_peaks[y] = peak;
    return peak;
}

static ce_status run(Filter *filter, const void *pixels, uint8_t *result) {
    const PrunedFilter *f = (PrunedFilter *)filter;
    size_t width = filter->format.width, height = filter->format.height;
    float peak = 0;
#pragma omp parallel
    {
#pragma omp for
        for (size_t y = 0; y < height; y++)
            forward_row(f, pixels, y);
#pragma omp for
        for (size_t strip = 0; strip < f->strips; strip++)
            filter_strip(f, strip);
#pragma omp for reduction(max : peak)
        for (size_t y = 0; y < height; y++)
            peak = fmaxf(peak, inverse_row(f, pixels, y));
        float gain = peak < FLAT_SHARE * filter->format.white ? 0 : UINT8_MAX / peak / UINT16_MAX;
#pragma omp for nowait
        for (size_t y = 0; y < height; y++)
            stretch_packed_row(result + y * width, f->magnitudes + y * width, width, gain * f->row_peaks[y]);
    }
    return CE_OK;
}

static fftwf_plan plan_strip(const PrunedFilter *f, int sign) {
    int height = (int)f->base.padded_height;
    fftwf_complex *bins = f->spectrum->bins;
    return fftwf_plan_many_dft(1, &height, STRIP_COLUMNS, bins, NULL, STRIP_COLUMNS, 1, bins, NULL,
                               STRIP_COLUMNS, 1, sign, FFTW_MEASURE);
}

static void make_plans(PrunedFilter *f) {
    int width = (int)f->base.padded_width;
    RowBuffers *first = f->buffers;
    fftwf_plan_with_nthreads(1);
    f->forward_row =
        fftwf_plan_dft_r2c_1d(width, first->reals, first->lines->bins, FFTW_MEASURE | FFTW_DESTROY_INPUT);
    f->inverse_row = fftwf_plan_dft_c2r_1d(width, first->lines->bins, first->reals, FFTW_MEASURE);
    f->forward_strip = plan_strip(f, FFTW_FORWARD);
    f->inverse_strip = plan_strip(f, FFTW_BACKWARD);
}

static ce_status prepare(Filter *filter) {
    PrunedFilter *f = (PrunedFilter *)filter;
    PixelFormat format = filter->format;
    size_t buffer_bytes = (size_t)omp_get_max_threads() * sizeof *f->buffers;
    f->band = stop_band(filter->padded_width, filter->padded_height, filter->cutoff);
    f->strips = (count_stop_band_columns(f->band, filter->padded_width) + STRIP_COLUMNS - 1) / STRIP_COLUMNS;
    f->strip_lines = filter->padded_height + 1; /* keeps a row's lines in different cache sets */
    f->row_lines = filter->padded_width / 2 / STRIP_COLUMNS + 1;
    f->spectrum = ce_allocate(filter->tm, f->strips * f->strip_lines * sizeof(Line));
    f->magnitudes = ce_allocate(filter->tm, format.width * format.height * sizeof *f->magnitudes);
    f->row_peaks = ce_allocate(filter->tm, format.height * sizeof *f->row_peaks);
    f->buffers = ce_allocate(filter->tm, buffer_bytes);
    if (!f->spectrum || !f->magnitudes || !f->row_peaks || !f->buffers)
        return CE_ERR_MEMORY;
    memset(f->buffers, 0, buffer_bytes);
    make_plans(f);
    return CE_OK;
}

static void destroy(Filter *filter) {
    const PrunedFilter *f = (PrunedFilter *)filter;
    fftwf_destroy_plan(f->forward_row);
    fftwf_destroy_plan(f->inverse_row);
    fftwf_destroy_plan(f->forward_strip);
    fftwf_destroy_plan(f->inverse_strip);
    ce_free(filter->tm, f->spectrum);
    ce_free(filter->tm, f->magnitudes);
    ce_free(filter->tm, f->row_peaks);
    ce_free(filter->tm, f->buffers);
}

const FilterStages fftw_pruned_stages = {sizeof(PrunedFilter), prepare, run, destroy, .waits = true};
