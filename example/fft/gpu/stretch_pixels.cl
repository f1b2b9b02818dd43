/* Scales the magnitudes so that the peak becomes 255, or to black if it is under the flat limit. Index y has
 * a pair of rows, from the bottom up: the magnitudes that were written last may still be in the cache. */
#include "layout.h"

#include "picture.cl"

INLINE void store_run(const SchedTask *s, uint x, uint y, uint4 magnitudes, float gain,
                      __global uchar *result) {
    uint width = parameter(s, PARAM_WIDTH);
    if (x >= width || y >= parameter(s, PARAM_HEIGHT))
        return;
    uchar4 run = convert_uchar4(convert_float4(magnitudes) * gain + 0.5f);
    __global uchar *to = result + (y * width + x);
    if (x + RUN_PIXELS <= width && (size_t)to % sizeof run == 0) {
        *(__global uchar4 *)to = run;
        return;
    }
    const uchar pixels[RUN_PIXELS] = {run.x, run.y, run.z, run.w};
#pragma unroll
    for (uint i = 0; i < RUN_PIXELS; i++)
        if (x + i < width)
            to[i] = pixels[i];
}

static int stretch_pixels(SchedTask *s, void *rbuf, void *wbuf) {
    __global const uint4 *magnitudes = ce_get_input(s, rbuf, 0);
    __global const float *scales = ce_get_input(s, rbuf, 1), *peak = ce_get_input(s, rbuf, 2);
    __global uchar *result = ce_get_output(s, wbuf, 0);
    uint pair = (uint)(s->ny - 1 - s->y), runs = parameter(s, PARAM_ROW_RUNS), step = (uint)s->items_x;
    uint first = (uint)s->group_x * step * STRETCH_RUNS_PER_ITEM + (uint)s->item_x;

    /* All the loads come first, so that they are in flight together. */
    uint4 loaded[STRETCH_RUNS_PER_ITEM];
#pragma unroll
    for (uint k = 0; k < STRETCH_RUNS_PER_ITEM; k++)
        loaded[k] = magnitudes[pair * runs + min(first + k * step, runs - 1)];
    float share = scales[pair] / *peak;
    float gain =
        *peak < ce_get_param_float(s, PARAM_FLAT_LIMIT) ? 0 : share * ((float)UINT8_MAX / FULL_SCALE);
#pragma unroll
    for (uint k = 0; k < STRETCH_RUNS_PER_ITEM; k++) {
        uint x = (first + k * step) * RUN_PIXELS;
        store_run(s, x, 2 * pair, loaded[k] & (uint)FULL_SCALE, gain, result);
        store_run(s, x, 2 * pair + 1, loaded[k] >> 16, gain, result);
    }
    return 0;
}
