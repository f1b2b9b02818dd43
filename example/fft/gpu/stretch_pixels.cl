/* Scales the magnitudes so that the peak becomes 255, or to black if it is under the flat limit. */
#include "layout.h"

static int stretch_pixels(SchedTask *s, void *rbuf, void *wbuf) {
    __global const float *magnitudes = ce_get_input(s, rbuf, 0);
    __global uchar *result = ce_get_output(s, wbuf, 0);
    uint last = (uint)ce_get_output_size(s, 0) - 1, step = (uint)s->items_x;
    uint first = (uint)s->group_x * step * STRETCH_PIXELS_PER_ITEM + (uint)s->item_x;

    /* All the loads come first, so that they are in flight together. */
    float loaded[STRETCH_PIXELS_PER_ITEM];
    for (uint k = 0; k < STRETCH_PIXELS_PER_ITEM; k++)
        loaded[k] = magnitudes[min(first + k * step, last)];
    float peak = *(__global const float *)ce_get_input(s, rbuf, 1);
    float gain = peak < ce_get_param_float(s, 0) ? 0 : UINT8_MAX / peak;
    for (uint k = 0; k < STRETCH_PIXELS_PER_ITEM; k++)
        if (first + k * step <= last)
            result[first + k * step] = (uchar)(loaded[k] * gain + 0.5f);
    return 0;
}
