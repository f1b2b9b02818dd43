/* stretch_rows: scales a band's magnitudes to the peak of the whole picture, and turns them back into rows
 * of bytes. Index x is a band.
 *
 * Inputs: magnitudes, the peaks of all bands. Output: pixels. Parameters: the width, and the least peak
 * that is not flat. */
#ifndef FFT_SPE_SIMD_STRETCH_H
#define FFT_SPE_SIMD_STRETCH_H

#include "band.h"

#include <ceria/task.h>

INLINE float highest_peak(const float *peaks, size_t count) {
    Floats lanes = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        lanes = larger_magnitude(lanes, load_unaligned(peaks + i));
    float peak = 0;
    for (; i < count; i++)
        peak = peaks[i] > peak ? peaks[i] : peak;
    for (int lane = 0; lane < LANES; lane++)
        peak = lanes[lane] > peak ? lanes[lane] : peak;
    return peak;
}

INLINE Words stretched_byte(Words magnitudes, float gain, int k) {
    Words rounded = round_to_low_bits(to_floats(magnitudes) * gain);
    if (BYTE_SHIFT(k) == 0)
        return rounded & UINT8_MAX;
    return rounded << BYTE_SHIFT(k); /* which pushes the exponent out */
}

/* Vector i gets RUN_PIXELS bytes of row i. */
INLINE void stretch_square(Floats square[LANES], const Words *pairs, float gain) {
    UNROLLED for (int i = 0; i < LANES; i++, pairs += 2) square[i] =
        (Floats)(stretched_byte(pairs[0] & UINT16_MAX, gain, 0) | stretched_byte(pairs[0] >> 16, gain, 1) |
                 stretched_byte(pairs[1] & UINT16_MAX, gain, 2) | stretched_byte(pairs[1] >> 16, gain, 3));
    transpose(square);
}

static TARGET int stretch_rows(SchedTask *s, void *rbuf, void *wbuf) {
    const Words *pairs = ce_get_input(s, rbuf, 0);
    const float *peaks = ce_get_input(s, rbuf, 1);
    uint8_t *pixels = ce_get_output(s, wbuf, 0);
    size_t width = (size_t)ce_get_param(s, 0), rows = (size_t)ce_get_output_size(s, 0) / width;

    float peak = highest_peak(peaks, (size_t)s->nx);
    float gain = peak < ce_get_param_float(s, 1) ? 0 : peaks[s->x] / peak * UINT8_MAX / UINT16_MAX;
    size_t x = 0;
    for (; rows == LANES && x + RUN_PIXELS <= width; x += RUN_PIXELS) {
        Floats square[LANES];
        stretch_square(square, pairs + x / 2, gain);
        UNROLLED for (int row = 0; row < LANES; row++)
            memcpy(pixels + row * width + x, &square[row], RUN_PIXELS);
    }
    for (; x < width; x += RUN_PIXELS) {
        Floats square[LANES];
        stretch_square(square, pairs + x / 2, gain);
        for (size_t row = 0; row < rows; row++)
            memcpy(pixels + row * width + x, &square[row], width - x < RUN_PIXELS ? width - x : RUN_PIXELS);
    }
    return 0;
}

#endif
