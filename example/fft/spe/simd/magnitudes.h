/* The end of inverse_rows: the transform's first level, the subtraction, and Cerium's norm stage.
 *
 * Magnitudes wait for the stretch in 16 bits, two to a word, which halves their traffic. A `group` is LANES
 * neighbouring butterflies; what they yield is scaled, lane by lane, to its own peak. That peak is no higher
 * than the picture's, so the loss is under 1/500 of an output level. */
#ifndef FFT_SPE_SIMD_MAGNITUDES_H
#define FFT_SPE_SIMD_MAGNITUDES_H

#include "band.h"
#include "transform.h"

enum { GROUP_POINTS = LANES, GROUP_PIXELS = 2 * GROUP_POINTS, GROUP_QUADS = GROUP_PIXELS / PIXELS_PER_WORD };

/* The room that a part of the row has for each pair of magnitudes, in pairs: a point's, if they replace it.
 */
enum { PAIR_ROOM = USES_DMA ? sizeof(Complex) / sizeof(Words) : 1 };

/* A group's pixels in one of the row's parts. */
typedef Floats Piece[GROUP_PIXELS];

INLINE void join_group(Piece *restrict pieces, const Complex *restrict points, size_t stride, int radix) {
    for (size_t i = 0; i < GROUP_POINTS; i++) {
        Complex x[LARGEST_RADIX];
        UNROLLED
        for (int k = 0; k < radix; k++)
            x[k] = load_point(&points[k * stride + i]);
        small_dft(x, radix);
        UNROLLED
        for (int k = 0; k < radix; k++)
            store_point((Complex *)pieces[k] + i, x[(radix - k) % radix]);
    }
}

/* Replaces the low frequencies with |pixel - low|, and raises the peak by the first `count` of them. */
INLINE Floats subtract_piece(Piece piece, const Floats *words, size_t first_quad, size_t count,
                             bool has_floats, Floats peak) {
    UNROLLED
    for (int x = 0; x < GROUP_PIXELS; x++) {
        piece[x] = absolute(
            pixel_of(words, first_quad + x / PIXELS_PER_WORD, x % PIXELS_PER_WORD, has_floats) - piece[x]);
        if ((size_t)x < count)
            peak = in_register(larger_magnitude(peak, piece[x]));
    }
    return peak;
}

INLINE void pack_piece(Words *restrict pairs, const Floats *restrict piece, Floats scale) {
    UNROLLED
    for (size_t i = 0; i < GROUP_POINTS; i++)
        pairs[i] = (round_to_low_bits(piece[2 * i] * scale) & UINT16_MAX) |
                   round_to_low_bits(piece[2 * i + 1] * scale) << 16;
}

/* One run from each of the row's first `parts` parts; the others lie in the margin. */
typedef struct Runs {
    size_t start, stride, radix, parts;
    Floats words[LARGEST_RADIX * RUN_PIXELS];
} Runs;

INLINE Floats finish_group(Words *pairs, const Complex *points, const Runs *runs, size_t group, size_t width,
                           bool has_floats) {
    size_t first = runs->start + group * GROUP_POINTS, stride = runs->stride;
    Piece pieces[LARGEST_RADIX];
    if (runs->radix == 8)
        join_group(pieces, points + first, stride, 8);
    else
        join_group(pieces, points + first, stride, 4);

    Floats peak = {0};
    for (size_t k = 0; k < runs->parts; k++) {
        const Floats *words = runs->words + k * words_in_a_run(has_floats);
        size_t x = 2 * (k * stride + first);
        if (x + GROUP_PIXELS <= width)
            peak = subtract_piece(pieces[k], words, group * GROUP_QUADS, GROUP_PIXELS, has_floats, peak);
        else
            peak = subtract_piece(pieces[k], words, group * GROUP_QUADS, width - least(x, width), has_floats,
                                  peak);
    }
    Floats scale = UINT16_MAX / (peak + 0x1p-100f); /* finite where the peak is 0 */
    for (size_t k = 0; k < runs->parts; k++)
        pack_piece(pairs + k * stride * PAIR_ROOM + first, pieces[k], scale);
    return peak;
}

/* Returns the band's peak. */
OUT_OF_LINE float inverse_first_level(Words *pairs, Floats *group_peaks, const Complex *points,
                                      const Plan *plan, const Band *band) {
    Runs runs;
    runs.radix = plan->levels[0].radix;
    runs.stride = plan->points / runs.radix;
    Floats peaks = {0};
    for (runs.start = 0; runs.start < runs.stride; runs.start += RUN_POINTS) {
        runs.parts = 0;
        for (size_t x = 2 * runs.start; x < band->width; x += 2 * runs.stride)
            load_run(runs.words + runs.parts++ * words_in_a_run(band->has_floats), band, x, band->has_floats);
        for (size_t group = 0; group < RUN_POINTS / GROUP_POINTS; group++) {
            *group_peaks = band->has_floats ? finish_group(pairs, points, &runs, group, band->width, true)
                                            : finish_group(pairs, points, &runs, group, band->width, false);
            peaks = larger_magnitude(peaks, *group_peaks++);
        }
    }
    return largest_lane(peaks, band->rows);
}

#endif
