#include "passes.h"
#include "peer.h"

#include <fftw3.h>
#include <math.h>
#include <omp.h>
#include <string.h>

typedef struct WholeFilter {
    Filter base;
    size_t bins; /* in a row of the spectrum, which the transforms make in place */
    float *matrix;
    fftwf_plan forward, inverse;
} WholeFilter;

static float *row_of(const WholeFilter *f, size_t y) {
    return f->matrix + y * 2 * f->bins;
}

static void extend(const WholeFilter *f, const uint8_t *pixels) {
    size_t width = f->base.format.width, height = f->base.format.height;
#pragma omp parallel for
    for (size_t y = 0; y < f->base.padded_height; y++)
        extend_row(row_of(f, y), pixels + (y < height ? y : 2 * height - 1 - y) * width, width,
                   f->base.padded_width);
}

/* The zeroed bins of a row are its first ones, so the others are never touched. */
static void mask(const WholeFilter *f) {
    size_t height = f->base.padded_height;
    StopBand transposed = stop_band(height, f->base.padded_width, f->base.cutoff);
#pragma omp parallel for schedule(static, 8)
    for (size_t y = 0; y < height; y++) {
        size_t reach = stop_band_reach(transposed, y <= height / 2 ? y : height - y);
        memset(row_of(f, y), 0, (reach < f->bins ? reach : f->bins) * sizeof(fftwf_complex));
    }
}

/* The stretch makes up for the transforms' scale. */
static void stretch(const WholeFilter *f, uint8_t *result) {
    PixelFormat format = f->base.format;
    float peak = 0, white = format.white * (float)(f->base.padded_width * f->base.padded_height);
#pragma omp parallel for reduction(max : peak)
    for (size_t y = 0; y < format.height; y++)
        peak = fmaxf(peak, largest_magnitude(row_of(f, y), format.width));
    float gain = peak < FLAT_SHARE * white ? 0 : UINT8_MAX / peak;
#pragma omp parallel for
    for (size_t y = 0; y < format.height; y++)
        stretch_row(result + y * format.width, row_of(f, y), format.width, gain);
}

static ce_status run(Filter *filter, const void *pixels, uint8_t *result) {
    const WholeFilter *f = (WholeFilter *)filter;
    extend(f, pixels);
    fftwf_execute(f->forward);
    mask(f);
    fftwf_execute(f->inverse);
    stretch(f, result);
    return CE_OK;
}

static ce_status prepare(Filter *filter) {
    WholeFilter *f = (WholeFilter *)filter;
    int width = (int)filter->padded_width, height = (int)filter->padded_height;
    f->bins = filter->padded_width / 2 + 1;
    f->matrix = ce_allocate(filter->tm, f->bins * filter->padded_height * sizeof(fftwf_complex));
    if (!f->matrix)
        return CE_ERR_MEMORY;
    fftwf_plan_with_nthreads(omp_get_max_threads());
    f->forward = fftwf_plan_dft_r2c_2d(height, width, f->matrix, (fftwf_complex *)f->matrix, FFTW_MEASURE);
    f->inverse = fftwf_plan_dft_c2r_2d(height, width, (fftwf_complex *)f->matrix, f->matrix, FFTW_MEASURE);
    return CE_OK;
}

static void destroy(Filter *filter) {
    const WholeFilter *f = (WholeFilter *)filter;
    fftwf_destroy_plan(f->forward);
    fftwf_destroy_plan(f->inverse);
    ce_free(filter->tm, f->matrix);
}

const FilterStages fftw_whole_stages = {sizeof(WholeFilter), prepare, run, destroy, .waits = true};
