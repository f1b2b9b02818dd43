/* Turns row y of the picture into complex numbers, mirrored at its right edge: a b c | c b a. */
#include <ceria/task.h>

static int extend(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint8_t *bytes = ce_get_input(s, rbuf, 0);
    CE_GLOBAL const float *floats = ce_get_input(s, rbuf, 0);
    CE_GLOBAL float2 *row = ce_get_output(s, wbuf, 0);
    int64_t width = ce_get_param(s, 0);
    int64_t has_floats = ce_get_param(s, 1);

    int64_t source = s->x < width ? s->x : 2 * width - 1 - s->x;
    row[s->x] = ce_float2(has_floats ? floats[source] : (float)bytes[source], 0);
    return 0;
}
CE_DEFINE_TASK(extend);
