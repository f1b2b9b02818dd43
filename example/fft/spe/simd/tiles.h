/* Between a band's transformed rows and its tile of each strip: Cerium's transpose stage, fused with the step
 * that makes a real row's spectrum from the transform of its pixel pairs. */
#ifndef FFT_SPE_SIMD_TILES_H
#define FFT_SPE_SIMD_TILES_H

#include "transform.h"

#include <ceria/task.h>

/* Tiles are too far apart for the processor to guess the next. */
enum { TILES_AHEAD = 2 };

INLINE void prefetch_tile(const char *tiles, ce_shape shape, int64_t strip) {
    if (strip >= shape.rows)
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

OUT_OF_LINE void gather_tile(Complex *restrict tile, const Complex *restrict points,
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
    for (int i = 0; i < LANES; i++) {
        store_point(&tile[i], (Complex){re[i], im[i]});
    }
}

/* The way back: a bin adds to both the points that it came from. */
OUT_OF_LINE void scatter_tile(Complex *restrict points, const Complex *restrict tile,
                              const Column *restrict columns) {
    Floats re[LANES], im[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i++) {
        re[i] = tile[i].re;
        im[i] = tile[i].im;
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
    for (int64_t strip = 0; strip < shape.rows; strip++) {
        prefetch_tile(tiles, shape, strip + TILES_AHEAD);
        gather_tile((Complex *)(tiles + strip * shape.pitch), points, columns + strip * LANES);
    }
}

INLINE void scatter_tiles(Complex *points, size_t count, const char *tiles, ce_shape shape,
                          const Column *columns) {
    for (int64_t strip = 0; strip < TILES_AHEAD; strip++)
        prefetch_tile(tiles, shape, strip);
    memset(points, 0, count * sizeof *points);
    for (int64_t strip = 0; strip < shape.rows; strip++) {
        prefetch_tile(tiles, shape, strip + TILES_AHEAD);
        scatter_tile(points, (const Complex *)(tiles + strip * shape.pitch), columns + strip * LANES);
    }
}

#endif
