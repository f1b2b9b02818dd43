/* Scales the magnitudes of row y so that the peak becomes 255. A flat picture becomes black. */
#include <ceria/task.h>

static int stretch(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float *magnitudes = ce_get_input(s, rbuf, 0);
    CE_GLOBAL const float *peak = ce_get_input(s, rbuf, 1);
    CE_GLOBAL uint8_t *pixels = ce_get_output(s, wbuf, 0);
    float least_peak = ce_get_param_float(s, 0);

    float gain = *peak < least_peak ? 0 : 255 / *peak;
    pixels[s->x] = (uint8_t)(magnitudes[s->x] * gain + 0.5f);
    return 0;
}
CE_DEFINE_TASK(stretch);
