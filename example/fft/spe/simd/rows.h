/* The two tasks that transform rows. Index x is a band.
 *
 * forward_rows: pixels to the tiles of the columns that the stop band touches.
 * Inputs: pixels, plan, columns. Output: the band's tile of each strip.
 *
 * inverse_rows: the way back, which gives the low frequencies; the pixels less those are the result.
 * Inputs: the same three, and the tiles. Outputs: magnitudes, the peaks of their groups, and the band's peak.
 *
 * Parameters of both: the picture's width and padded width, and whether its pixels are floats.
 *
 * The plan's first level spans the whole row, which outgrows the first-level cache. So it runs here, in the
 * same pass as the work on the pixels, on one run from each of the row's `radix` parts at a time. */
#ifndef FFT_SPE_SIMD_ROWS_H
#define FFT_SPE_SIMD_ROWS_H

#include "band.h"
#include "magnitudes.h"
#if USES_DMA
#include "cell/by_dma.h"
#else
#include "direct.h"
#endif

/* A narrower picture is mostly in cache, as is a local store, and prefetching only slows them. */
enum { LEAST_POINTS_TO_LOOK_AHEAD = 1024 };

INLINE Band band_of(const SchedTask *s, void *rbuf) {
    Band band = {.pixels = ce_get_input(s, rbuf, 0),
                 .width = (size_t)ce_get_param(s, 0),
                 .padded_width = (size_t)ce_get_param(s, 1),
                 .has_floats = ce_get_param(s, 2)};
    band.pitch = band.width * (band.has_floats ? sizeof(float) : 1);
    band.rows = (size_t)ce_get_input_size(s, 0) / band.pitch;
    return band;
}

/* The butterfly on one half of a quad of pixels, in each part's run. */
INLINE void split_point(Complex *points, size_t stride, const Floats *words, size_t quad, int half, int radix,
                        bool has_floats) {
    Complex x[LARGEST_RADIX];
    UNROLLED
    for (int k = 0; k < radix; k++) {
        const Floats *part = words + k * words_in_a_run(has_floats);
        x[k] = (Complex){pixel_of(part, quad, 2 * half, has_floats),
                         pixel_of(part, quad, 2 * half + 1, has_floats)};
    }
    small_dft(x, radix);
    UNROLLED
    for (int k = 0; k < radix; k++)
        store_point(&points[k * stride + 2 * quad + half], x[k]);
}

INLINE void split_pixels(Complex *restrict points, size_t stride, const Band *band, int radix,
                         bool has_floats) {
    Floats words[LARGEST_RADIX * RUN_PIXELS];
    for (size_t start = 0; start < stride; start += RUN_POINTS) {
        for (int k = 0; k < radix; k++)
            load_run(words + k * words_in_a_run(has_floats), band, 2 * (k * stride + start), has_floats);
        for (size_t quad = 0; quad < LANES; quad++) {
            split_point(points + start, stride, words, quad, 0, radix, has_floats);
            split_point(points + start, stride, words, quad, 1, radix, has_floats);
        }
    }
}

OUT_OF_LINE void forward_first_level(Complex *points, const Plan *plan, const Band *band) {
    size_t radix = plan->levels[0].radix, stride = plan->points / radix;
    if (radix == 8 && band->has_floats)
        split_pixels(points, stride, band, 8, true);
    else if (radix == 8)
        split_pixels(points, stride, band, 8, false);
    else if (band->has_floats)
        split_pixels(points, stride, band, 4, true);
    else
        split_pixels(points, stride, band, 4, false);
}

/* Spreads the fetching of `bytes` over the steps of a row's transform. */
INLINE Stream stream_of(uintptr_t address, size_t bytes, const Plan *plan) {
    if (USES_DMA || plan->points < LEAST_POINTS_TO_LOOK_AHEAD)
        return (Stream){0};
    size_t steps = plan->points / plan->chunk_points * (plan->level_count - 1);
    return (Stream){address, bytes / steps};
}

static TARGET int forward_rows(SchedTask *s, void *rbuf, void *wbuf) {
    Band band = band_of(s, rbuf);
    const Plan *plan = ce_get_input(s, rbuf, 1);
    Complex *points = ce_get_local(s);
    size_t band_bytes = band.rows * band.pitch;
    /* A worker's next index is usually the following one. */
    Lookahead next_band = {{stream_of((uintptr_t)band.pixels + band_bytes, band_bytes, plan)}};

    forward_first_level(points, plan, &band);
    for (size_t start = 0; start < plan->points; start += plan->chunk_points)
        forward_chunk(plan, 1, points, start, &next_band);
    write_tiles(s, wbuf, points, plan, ce_get_input(s, rbuf, 2));
    return 0;
}

static TARGET int inverse_rows(SchedTask *s, void *rbuf, void *wbuf) {
    Band band = band_of(s, rbuf);
    const Plan *plan = ce_get_input(s, rbuf, 1);
    Complex *points = ce_get_local(s);
    Words *pairs = place_for_pairs(s, wbuf);
    float *peak = ce_get_output(s, wbuf, 2);
    Lookahead ahead = {{stream_of((uintptr_t)band.pixels, band.rows * band.pitch, plan),
                        stream_of((uintptr_t)pairs, (size_t)ce_get_output_size(s, 0), plan)}};

    read_tiles(s, rbuf, points, plan, ce_get_input(s, rbuf, 2));
    for (size_t start = 0; start < plan->points; start += plan->chunk_points)
        inverse_chunk(plan, 1, points, start, &ahead);
    *peak = inverse_first_level(pairs, ce_get_output(s, wbuf, 1), points, plan, &band);
    deliver_pairs(s, pairs, plan);
    return 0;
}

#endif
