/* stretch_rows: scales a band's magnitudes to the peak of the whole picture, and turns them back into rows
 * of bytes. Index x is a band.
 *
 * Inputs: magnitudes, the peaks of their groups, the peaks of all bands. Output: pixels. Parameters: the
 * width, and the least peak that is not flat. */
#ifndef FFT_SPE_SIMD_STRETCH_H
#define FFT_SPE_SIMD_STRETCH_H

#include "magnitudes.h"

#include <ceria/task.h>

INLINE float highest_peak(const float *peaks, size_t count) {
    Floats lanes = {0};
    for (; count >= LANES; count -= LANES, peaks += LANES)
        lanes = larger_magnitude(lanes, load_unaligned(peaks));
    Floats rest = {0};
    memcpy(&rest, peaks, count * sizeof *peaks);
    return largest_lane(larger_magnitude(lanes, rest), LANES);
}

INLINE Words stretched_byte(Words magnitudes, Floats gain, int k) {
    Words rounded = round_to_low_bits(to_floats(magnitudes) * gain);
    if (BYTE_SHIFT(k) == 0)
        return rounded & UINT8_MAX;
    return rounded << BYTE_SHIFT(k); /* which pushes the exponent out */
}

/* Vector i gets a run of row i. */
INLINE void stretch_run(Floats rows[LANES], const Words *pairs, const Floats *group_peaks, float gain) {
    UNROLLED
    for (int quad = 0; quad < LANES; quad++) {
        Floats own_gain = group_peaks[quad / GROUP_QUADS] * gain;
        Words left = pairs[2 * quad], right = pairs[2 * quad + 1];
        rows[quad] = (Floats)(stretched_byte(left & UINT16_MAX, own_gain, 0) |
                              stretched_byte(left >> 16, own_gain, 1) |
                              stretched_byte(right & UINT16_MAX, own_gain, 2) |
                              stretched_byte(right >> 16, own_gain, 3));
    }
    transpose(rows);
}

/* Each row goes through a copy, so that `rows` can stay in registers. */
INLINE void store_run(uint8_t *pixels, size_t pitch, const Floats rows[LANES], size_t row_count,
                      size_t bytes) {
    UNROLLED
    for (size_t y = 0; y < LANES; y++) {
        Floats row = rows[y];
        if (y < row_count)
            memcpy(pixels + y * pitch, &row, bytes);
    }
}

static TARGET int stretch_rows(SchedTask *s, void *rbuf, void *wbuf) {
    const Words *pairs = ce_get_input(s, rbuf, 0);
    const Floats *group_peaks = ce_get_input(s, rbuf, 1);
    size_t group_count = (size_t)ce_get_input_size(s, 1) / sizeof *group_peaks; /* a power of two */
    uint8_t *pixels = ce_get_output(s, wbuf, 0);
    size_t width = (size_t)ce_get_param(s, 0), row_count = (size_t)ce_get_output_size(s, 0) / width;

    float peak = highest_peak(ce_get_input(s, rbuf, 2), (size_t)s->nx);
    float gain = peak < ce_get_param_float(s, 1) ? 0 : UINT8_MAX / peak / UINT16_MAX;
    for (size_t x = 0; x < width; x += RUN_PIXELS) {
        Floats rows[LANES];
        stretch_run(rows, pairs + x / 2, group_peaks + (x / GROUP_PIXELS & (group_count - 1)), gain);
        if (row_count == LANES && x + RUN_PIXELS <= width)
            store_run(pixels + x, width, rows, LANES, RUN_PIXELS);
        else
            store_run(pixels + x, width, rows, row_count, least(width - x, RUN_PIXELS));
    }
    return 0;
}

#endif
