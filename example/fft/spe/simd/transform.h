/* LANES complex transforms at once, in place, by a Plan: Cerium's butterfly stage, with no bitReverse. */
#ifndef FFT_SPE_SIMD_TRANSFORM_H
#define FFT_SPE_SIMD_TRANSFORM_H

#include "../tables.h"
#include "lookahead.h"

typedef struct Complex {
    Floats re, im;
} Complex;

INLINE Complex add(Complex a, Complex b) {
    return (Complex){a.re + b.re, a.im + b.im};
}

INLINE Complex subtract(Complex a, Complex b) {
    return (Complex){a.re - b.re, a.im - b.im};
}

INLINE Complex conjugate(Complex a) {
    return (Complex){a.re, -a.im};
}

INLINE Complex times_minus_i(Complex a) {
    return (Complex){a.im, -a.re};
}

INLINE Complex times(Complex a, Twiddle w) {
    return (Complex){a.re * w.re - a.im * w.im, a.im * w.re + a.re * w.im};
}

INLINE Complex times_conjugate(Complex a, Twiddle w) {
    return (Complex){a.re * w.re + a.im * w.im, a.im * w.re - a.re * w.im};
}

INLINE void dft2(Complex *a, Complex *b) {
    Complex sum = add(*a, *b);
    *b = subtract(*a, *b);
    *a = sum;
}

INLINE void dft4(Complex *a, Complex *b, Complex *c, Complex *d) {
    dft2(a, c);
    dft2(b, d);
    Complex even = *c, odd = times_minus_i(*d);
    *c = subtract(*a, *b);
    *a = add(*a, *b);
    *b = add(even, odd);
    *d = subtract(even, odd);
}

/* Times exp(-2 pi i / 8). */
INLINE Complex turn_an_eighth(Complex a) {
    const float root_half = 0.70710678118654752f;
    return (Complex){(a.re + a.im) * root_half, (a.im - a.re) * root_half};
}

INLINE void dft8(Complex x[8]) {
    Complex even[4] = {x[0], x[2], x[4], x[6]}, odd[4] = {x[1], x[3], x[5], x[7]};
    dft4(&even[0], &even[1], &even[2], &even[3]);
    dft4(&odd[0], &odd[1], &odd[2], &odd[3]);
    odd[1] = turn_an_eighth(odd[1]);
    odd[2] = times_minus_i(odd[2]);
    odd[3] = times_minus_i(turn_an_eighth(odd[3]));
    UNROLLED
    for (int k = 0; k < 4; k++) {
        x[k] = add(even[k], odd[k]);
        x[k + 4] = subtract(even[k], odd[k]);
    }
}

INLINE void small_dft(Complex x[LARGEST_RADIX], int radix) {
    if (radix == 2)
        dft2(&x[0], &x[1]);
    else if (radix == 4)
        dft4(&x[0], &x[1], &x[2], &x[3]);
    else
        dft8(x);
}

INLINE Complex load_point(const Complex *point) {
    return (Complex){in_register(point->re), in_register(point->im)};
}

/* Half by half, since GCC would copy the struct through the stack. */
INLINE void store_point(Complex *point, Complex value) {
    point->re = value.re;
    point->im = value.im;
}

/* Constants, so that each kind of butterfly compiles to straight code. */
typedef struct Kind {
    int radix;
    bool is_inverse, has_twiddles;
} Kind;

/* The inverse of a small DFT is the same DFT read backwards. */
INLINE void butterfly(Complex *points, size_t stride, const Twiddle *twiddles, Kind kind) {
    Complex x[LARGEST_RADIX];
    UNROLLED
    for (int k = 0; k < kind.radix; k++) {
        x[k] = load_point(&points[k * stride]);
        if (k > 0 && kind.has_twiddles && !kind.is_inverse)
            x[k] = times(x[k], twiddles[k - 1]);
    }
    small_dft(x, kind.radix);
    UNROLLED
    for (int k = 0; k < kind.radix; k++) {
        Complex point = x[k > 0 && kind.is_inverse ? kind.radix - k : k];
        if (k > 0 && kind.has_twiddles && kind.is_inverse)
            point = times_conjugate(point, twiddles[k - 1]);
        store_point(&points[k * stride], point);
    }
}

INLINE void run_blocks(Complex *restrict points, size_t blocks, size_t stride,
                       const Twiddle *restrict twiddles, Kind kind) {
    for (size_t block = 0; block < blocks; block++, points += kind.radix * stride, twiddles += kind.radix - 1)
        for (size_t i = 0; i < stride; i++)
            butterfly(points + i, stride, twiddles, kind);
}

/* The first level's twiddles are all 1. The last two have blocks too short for an inner loop to pay. */
INLINE void run_radix(Complex *points, size_t blocks, size_t size, const Twiddle *twiddles, int radix,
                      bool is_inverse, bool is_first) {
    size_t stride = size / radix;
    if (is_first)
        run_blocks(points, 1, stride, twiddles, (Kind){radix, is_inverse, false});
    else if (stride == 1)
        run_blocks(points, blocks, 1, twiddles, (Kind){radix, is_inverse, true});
    else if (stride == 4)
        run_blocks(points, blocks, 4, twiddles, (Kind){radix, is_inverse, true});
    else
        run_blocks(points, blocks, stride, twiddles, (Kind){radix, is_inverse, true});
}

/* Runs a level on the blocks that cover the chunk at `start`. */
INLINE void run_level(const Plan *plan, Level level, Complex *points, size_t start, bool is_inverse) {
    size_t size = (size_t)1 << level.size_bits, first = start >> level.size_bits;
    size_t blocks = size < plan->chunk_points ? plan->chunk_points >> level.size_bits : 1;
    const Twiddle *twiddles = plan->twiddles + level.first_twiddle + first * (level.radix - 1);
    if (level.radix == 8)
        run_radix(points + first * size, blocks, size, twiddles, 8, is_inverse, size == plan->points);
    else if (level.radix == 4)
        run_radix(points + first * size, blocks, size, twiddles, 4, is_inverse, size == plan->points);
    else
        run_radix(points + first * size, blocks, size, twiddles, 2, is_inverse, size == plan->points);
}

INLINE bool is_block_boundary(Level level, size_t position) {
    return (position & (((size_t)1 << level.size_bits) - 1)) == 0;
}

/* Depth first: splits the larger blocks that begin at this chunk, then finishes the chunk in cache. Levels
 * before `first_level` are the caller's. */
OUT_OF_LINE void forward_chunk(const Plan *plan, size_t first_level, Complex *points, size_t start,
                               Lookahead *ahead) {
    for (size_t i = first_level; i < plan->level_count; i++) {
        fetch_some(ahead);
        if (is_block_boundary(plan->levels[i], start))
            run_level(plan, plan->levels[i], points, start, false);
    }
}

/* The reverse: undoes the chunk, then the larger blocks that end with it. */
OUT_OF_LINE void inverse_chunk(const Plan *plan, size_t first_level, Complex *points, size_t start,
                               Lookahead *ahead) {
    for (size_t i = plan->level_count; i-- > first_level;) {
        fetch_some(ahead);
        if (is_block_boundary(plan->levels[i], start + plan->chunk_points))
            run_level(plan, plan->levels[i], points, start, true);
    }
}

#endif
