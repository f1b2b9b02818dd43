/* Between a band's transformed rows and its tile of each strip: Cerium's transpose stage, fused with the step
 * that makes a real row's spectrum from the transform of its pixel pairs. */
#ifndef FFT_SPE_SIMD_TILES_H
#define FFT_SPE_SIMD_TILES_H

#include "transform.h"

#include <ceria/task.h>

/* Tiles are too far apart for the processor to guess the next, except in a local store. */
enum { TILES_AHEAD = 2 };

/* One transposition serves this many strips. */
enum { STRIPS_A_SQUARE = LANES / STRIP_LANES };

#if STRIP_LANES == LANES
INLINE void store_row(char *tile, int64_t pitch, int row, Complex bins) {
    store_point((Complex *)tile + row, bins);
}

INLINE Complex load_row(const char *tile, int64_t pitch, int row) {
    const Complex *point = (const Complex *)tile + row;
    return (Complex){point->re, point->im};
}
#else
_Static_assert(LANES == 8 && STRIP_LANES == 4,
               "a strip's point, four reals and four imaginaries, is a vector");

INLINE void store_row(char *tile, int64_t pitch, int row, Complex bins) {
    ((Floats *)tile)[row] = SHUFFLE(bins.re, bins.im, EVEN_FOURS);
    ((Floats *)(tile + pitch))[row] = SHUFFLE(bins.re, bins.im, ODD_FOURS);
}

INLINE Complex load_row(const char *tile, int64_t pitch, int row) {
    Floats left = ((const Floats *)tile)[row], right = ((const Floats *)(tile + pitch))[row];
    return (Complex){SHUFFLE(left, right, EVEN_FOURS), SHUFFLE(left, right, ODD_FOURS)};
}
#endif

INLINE void prefetch_tile(const char *tiles, ce_shape shape, int64_t strip) {
    if (USES_DMA || strip >= shape.rows)
        return;
    UNROLLED
    for (size_t offset = 0; offset < LANES * sizeof(Complex); offset += LINE_BYTES)
        __builtin_prefetch(tiles + strip * shape.pitch + offset);
}

INLINE Complex bin_of(const Complex *points, Column column) {
    Complex partner = conjugate(load_point(&points[column.partner]));
    Complex gap = subtract(points[column.position], partner);
    Twiddle w = column.weight;
    return (Complex){partner.re + gap.re * w.re - gap.im * w.im, partner.im + gap.im * w.re + gap.re * w.im};
}

OUT_OF_LINE void gather_tile(char *restrict tile, int64_t pitch, const Complex *restrict points,
                             const Column *restrict columns) {
    Floats re[LANES], im[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i++) {
        Complex bin = bin_of(points, columns[i]);
        re[i] = bin.re;
        im[i] = bin.im;
    }
    transpose(re);
    transpose(im);
    UNROLLED
    for (int i = 0; i < LANES; i++)
        store_row(tile, pitch, i, (Complex){re[i], im[i]});
}

/* The way back: a bin adds to both the points that it came from. */
OUT_OF_LINE void scatter_tile(Complex *restrict points, const char *restrict tile, int64_t pitch,
                              const Column *restrict columns) {
    Floats re[LANES], im[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i++) {
        Complex bins = load_row(tile, pitch, i);
        re[i] = bins.re;
        im[i] = bins.im;
    }
    transpose(re);
    transpose(im);
    UNROLLED
    for (int i = 0; i < LANES; i++) {
        Complex bin = {re[i], im[i]}, share = times_conjugate(bin, columns[i].weight);
        Complex *own = &points[columns[i].position], *partner = &points[columns[i].partner];
        store_point(own, add(*own, share));
        store_point(partner, add(*partner, conjugate(subtract(bin, share))));
    }
}

INLINE void gather_tiles(char *tiles, ce_shape shape, const Complex *points, const Column *columns) {
    for (int64_t strip = 0; strip < shape.rows; strip += STRIPS_A_SQUARE) {
        prefetch_tile(tiles, shape, strip + TILES_AHEAD);
        gather_tile(tiles + strip * shape.pitch, shape.pitch, points, columns + strip * STRIP_LANES);
    }
}

INLINE void scatter_tiles(Complex *points, const char *tiles, ce_shape shape, const Column *columns) {
    for (int64_t strip = 0; strip < shape.rows; strip += STRIPS_A_SQUARE) {
        prefetch_tile(tiles, shape, strip + TILES_AHEAD);
        scatter_tile(points, tiles + strip * shape.pitch, shape.pitch, columns + strip * STRIP_LANES);
    }
}

#endif
