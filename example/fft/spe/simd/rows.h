/* The two tasks that transform rows. Index x is a band.
 *
 * forward_rows: pixels to floats, the transform, and the transposition of the columns that the stop band
 * touches. Inputs: pixels, plan, columns. Output: the band's tile of each strip.
 *
 * inverse_rows: the way back, which gives the low frequencies; the pixels less those are the result.
 * Inputs: the same three, and the tiles. Outputs: magnitudes, and their peak.
 *
 * Parameters of both: the picture's width and its PixelType. */
#ifndef FFT_SPE_SIMD_ROWS_H
#define FFT_SPE_SIMD_ROWS_H

#include "band.h"
#include "transform.h"

#include <ceria/task.h>

INLINE Band band_of(const SchedTask *s, void *rbuf) {
    size_t width = (size_t)ce_get_param(s, 0);
    PixelType type = (PixelType)ce_get_param(s, 1);
    size_t pitch = width * pixel_bytes(type);
    return (Band){ce_get_input(s, rbuf, 0), width, pitch, (size_t)ce_get_input_size(s, 0) / pitch, type};
}

OUT_OF_LINE void load_bytes(Floats *restrict reals, const Band *restrict band) {
    for (size_t x = 0; x < band->width; x += RUN_PIXELS) {
        Floats square[LANES];
        load_square(square, band, x);
        UNROLLED for (int i = 0; i < LANES; i++) UNROLLED for (int k = 0; k < PIXELS_PER_WORD; k++)
            reals[x + i * PIXELS_PER_WORD + k] = pixel_of_word(square[i], k);
    }
}

OUT_OF_LINE void load_floats(Floats *restrict reals, const Band *restrict band) {
    for (size_t x = 0; x < band->width; x += LANES)
        load_square(reals + x, band, x * sizeof(float));
}

INLINE Complex column_of(const Complex *points, Column column) {
    Complex partner = conjugate(points[column.partner]);
    Complex gap = subtract(points[column.position], partner);
    Twiddle w = column.weight;
    return (Complex){partner.re + gap.re * w.re - gap.im * w.im, partner.im + gap.im * w.re + gap.re * w.im};
}

OUT_OF_LINE void gather_tile(Complex *restrict tile, const Complex *restrict points,
                             const Column *restrict columns) {
    Floats re[LANES], im[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) {
        Complex bin = column_of(points, columns[i]);
        re[i] = bin.re;
        im[i] = bin.im;
    }
    transpose(re);
    transpose(im);
    UNROLLED for (int i = 0; i < LANES; i++) {
        tile[i].re = re[i];
        tile[i].im = im[i];
    }
}

static TARGET int forward_rows(SchedTask *s, void *rbuf, void *wbuf) {
    Band band = band_of(s, rbuf);
    const Plan *plan = ce_get_input(s, rbuf, 1);
    const Column *columns = ce_get_input(s, rbuf, 2);
    char *tiles = ce_get_output(s, wbuf, 0);
    ce_shape shape = ce_get_output_shape(s, 0);

    /* Two neighbouring pixels are one complex point. */
    Floats *reals = ce_get_local(s);
    Complex *points = ce_get_local(s);
    if (band.type == PIXEL_FLOAT)
        load_floats(reals, &band);
    else
        load_bytes(reals, &band);
    for (size_t x = band.width; x < 2 * (size_t)plan->points; x++)
        reals[x] = reals[2 * band.width - 1 - x];

    for (size_t start = 0; start < plan->points; start += plan->chunk_points)
        forward_chunk(plan, points, start);
    for (int64_t strip = 0; strip < shape.rows; strip++)
        gather_tile((Complex *)(tiles + strip * shape.pitch), points, columns + strip * LANES);
    return 0;
}

/* The adjoint of gather_tile: a bin adds to both the points that it came from. */
OUT_OF_LINE void scatter_tile(Complex *restrict points, const Complex *restrict tile,
                              const Column *restrict columns) {
    Floats re[LANES], im[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) {
        re[i] = tile[i].re;
        im[i] = tile[i].im;
    }
    transpose(re);
    transpose(im);
    UNROLLED for (int i = 0; i < LANES; i++) {
        Complex bin = {re[i], im[i]}, share = times_conjugate(bin, columns[i].weight);
        Complex *own = &points[columns[i].position], *partner = &points[columns[i].partner];
        own->re += share.re;
        own->im += share.im;
        partner->re += bin.re - share.re;
        partner->im += share.im - bin.im;
    }
}

/* Replaces the low frequencies with |pixel - low|, for `count` pixels of one square. */
INLINE Floats subtract_square(Floats *reals, const Floats square[LANES], size_t count, int per_word,
                              Floats peak) {
    UNROLLED for (int i = 0; i < LANES; i++) UNROLLED for (int k = 0; k < per_word; k++) {
        size_t x = i * per_word + k;
        if (x < count) {
            reals[x] = absolute((per_word == 1 ? square[i] : pixel_of_word(square[i], k)) - reals[x]);
            peak = in_register(larger_magnitude(peak, reals[x]));
        }
    }
    return peak;
}

INLINE Floats subtract_band(Floats *restrict reals, const Band *restrict band, int per_word) {
    Floats peak = {0};
    size_t run = per_word * LANES;
    for (size_t x = 0; x < band->width; x += run) {
        Floats square[LANES];
        load_square(square, band, x * (PIXELS_PER_WORD / per_word));
        if (x + run <= band->width)
            peak = subtract_square(reals + x, square, run, per_word, peak);
        else
            peak = subtract_square(reals + x, square, band->width - x, per_word, peak);
    }
    return peak;
}

OUT_OF_LINE float take_magnitudes(Floats *reals, const Band *band) {
    Floats peaks = band->type == PIXEL_FLOAT ? subtract_band(reals, band, 1)
                                             : subtract_band(reals, band, PIXELS_PER_WORD);
    float peak = 0;
    for (size_t row = 0; row < band->rows; row++)
        peak = peaks[row] > peak ? peaks[row] : peak;
    return peak;
}

/* Sixteen bits, scaled to the band's own peak, halve the traffic and are within 1/500 of an output level. */
OUT_OF_LINE void pack_magnitudes(Words *restrict pairs, const Complex *restrict points, size_t count,
                                 float peak) {
    float scale = peak > 0x1p-100f ? UINT16_MAX / peak : 0;
    for (size_t i = 0; i < count; i++)
        pairs[i] = (round_to_low_bits(points[i].re * scale) & UINT16_MAX) |
                   round_to_low_bits(points[i].im * scale) << 16;
}

static TARGET int inverse_rows(SchedTask *s, void *rbuf, void *wbuf) {
    Band band = band_of(s, rbuf);
    const Plan *plan = ce_get_input(s, rbuf, 1);
    const Column *columns = ce_get_input(s, rbuf, 2);
    const char *tiles = ce_get_input(s, rbuf, 3);
    ce_shape shape = ce_get_input_shape(s, 3);
    size_t pair_count = (size_t)ce_get_output_size(s, 0) / sizeof(Words);
    float *peak = ce_get_output(s, wbuf, 1);

    Complex *points = ce_get_local(s);
    memset(points, 0, (plan->points > pair_count ? plan->points : pair_count) * sizeof *points);
    for (int64_t strip = 0; strip < shape.rows; strip++)
        scatter_tile(points, (const Complex *)(tiles + strip * shape.pitch), columns + strip * LANES);
    for (size_t start = 0; start < plan->points; start += plan->chunk_points)
        inverse_chunk(plan, points, start);

    *peak = take_magnitudes(ce_get_local(s), &band);
    pack_magnitudes(ce_get_output(s, wbuf, 0), points, pair_count, *peak);
    return 0;
}

#endif
