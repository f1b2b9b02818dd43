/* Moves a band's pixels between rows in memory and vectors that hold one pixel of each row. Four bytes
 * travel through the transposition as one word, which makes it four times cheaper. */
#ifndef FFT_SPE_SIMD_BAND_H
#define FFT_SPE_SIMD_BAND_H

#include "../tables.h"
#include "vector.h"

enum { RUN_PIXELS = PIXELS_PER_WORD * LANES };

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define BYTE_SHIFT(k) (24 - 8 * (k))
#else
#define BYTE_SHIFT(k) (8 * (k))
#endif

typedef struct Band {
    const uint8_t *pixels;
    size_t width, pitch, rows; /* the last band may have fewer rows than LANES */
    PixelType type;
} Band;

/* At the picture's edges, what is missing reads as zeros. */
OUT_OF_LINE void copy_partial_square(Floats square[LANES], const Band *band, size_t offset) {
    size_t bytes = band->pitch - offset < sizeof(Floats) ? band->pitch - offset : sizeof(Floats);
    memset(square, 0, LANES * sizeof(Floats));
    for (size_t row = 0; row < band->rows; row++)
        memcpy(&square[row], band->pixels + row * band->pitch + offset, bytes);
}

/* Vector i gets word i of each row, counted from byte `offset`. */
INLINE void load_square(Floats square[LANES], const Band *band, size_t offset) {
    const uint8_t *source = band->pixels + offset;
    size_t pitch = band->pitch;
    Floats partial[LANES];
    if (band->rows < LANES || offset + sizeof(Floats) > pitch) {
        copy_partial_square(partial, band, offset);
        source = (const uint8_t *)partial;
        pitch = sizeof(Floats);
    }
    UNROLLED for (int row = 0; row < LANES; row++) square[row] = load_unaligned(source + row * pitch);
    transpose(square);
}

INLINE Floats pixel_of_word(Floats word, int k) {
    return to_floats((Words)word >> BYTE_SHIFT(k) & UINT8_MAX);
}

#endif
