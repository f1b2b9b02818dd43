/* Moves a band's pixels from rows in memory to vectors that hold one pixel of each row. Four bytes travel
 * through the transposition as one word, which makes it four times cheaper. */
#ifndef FFT_SPE_SIMD_BAND_H
#define FFT_SPE_SIMD_BAND_H

#include "../tables.h"
#include "vector.h"

/* A `run` is what one transposition of bytes yields, and a `quad` is four of its pixels. Two neighbouring
 * pixels are one complex point. */
enum { RUN_PIXELS = PIXELS_PER_WORD * LANES, RUN_POINTS = RUN_PIXELS / 2 };

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define BYTE_SHIFT(k) (24 - 8 * (k))
#else
#define BYTE_SHIFT(k) (8 * (k))
#endif

typedef struct Band {
    const uint8_t *pixels;
    size_t width, padded_width, pitch;
    size_t rows; /* the last band may have fewer than LANES */
    bool has_floats;
} Band;

/* One run of one row: the picture, then its mirror image, and both again if the transform is longer. */
INLINE void extend_run(uint8_t *restrict run, const uint8_t *restrict row, const Band *band, size_t start,
                       size_t size) {
    size_t width = band->width, period = band->padded_width;
    for (size_t done = 0, count; done < RUN_PIXELS; done += count) {
        size_t x = (start + done) & (period - 1);
        count = least((x < width ? width : period) - x, RUN_PIXELS - done);
        if (x < width)
            memcpy(run + done * size, row + x * size, count * size);
        else
            for (size_t i = 0; i < count; i++)
                memcpy(run + (done + i) * size, row + (2 * width - 1 - x - i) * size, size);
    }
}

INLINE size_t words_in_a_run(bool has_floats) {
    return has_floats ? RUN_PIXELS : LANES;
}

OUT_OF_LINE void load_square(Floats *restrict words, const uint8_t *restrict source, size_t pitch) {
    Floats square[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i++)
        square[i] = load_unaligned(source + i * pitch);
    transpose(square);
    UNROLLED
    for (int i = 0; i < LANES; i++)
        words[i] = square[i];
}

INLINE void load_squares(Floats *words, const uint8_t *source, size_t pitch, bool has_floats) {
    for (size_t first = 0; first < words_in_a_run(has_floats); first += LANES)
        load_square(words + first, source + first * sizeof(float), pitch);
}

/* Rows under the picture repeat its last. */
OUT_OF_LINE void load_edge_run(Floats *words, const Band *band, size_t start) {
    uint8_t runs[LANES][RUN_PIXELS * sizeof(float)];
    for (size_t lane = 0; lane < LANES; lane++) {
        const uint8_t *row = band->pixels + least(lane, band->rows - 1) * band->pitch;
        if (band->has_floats)
            extend_run(runs[lane], row, band, start, sizeof(float));
        else
            extend_run(runs[lane], row, band, start, 1);
    }
    load_squares(words, runs[0], sizeof runs[0], band->has_floats);
}

/* Vector i gets word i of each row, counted from pixel `start`. */
INLINE void load_run(Floats *words, const Band *band, size_t start, bool has_floats) {
    if (band->rows == LANES && start + RUN_PIXELS <= band->width)
        load_squares(words, band->pixels + start * (has_floats ? sizeof(float) : 1), band->pitch, has_floats);
    else
        load_edge_run(words, band, start);
}

/* Pixel k of the four that start at 4 * `quad`. */
INLINE Floats pixel_of(const Floats *words, size_t quad, int k, bool has_floats) {
    if (has_floats)
        return words[PIXELS_PER_WORD * quad + k];
    return to_floats((Words)words[quad] >> BYTE_SHIFT(k) & UINT8_MAX);
}

#endif
