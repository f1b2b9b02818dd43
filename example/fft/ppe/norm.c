/* Normalises row y after the inverse transform, keeps the magnitudes, and finds the largest. */
#include <ceria/task.h>

static int norm(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float2 *row = ce_get_input(s, rbuf, 0);
    CE_GLOBAL float *magnitudes = ce_get_output(s, wbuf, 0);
    CE_GLOBAL float *peak = ce_get_output(s, wbuf, 1); /* a reduction: the runtime combines the copies */
    float scale = ce_get_param_float(s, 0);

    float re = row[s->x][0] * scale, im = row[s->x][1] * scale;
    float magnitude = sqrtf(re * re + im * im);
    magnitudes[s->x] = magnitude;
    if (magnitude > *peak)
        *peak = magnitude;
    return 0;
}
CE_DEFINE_TASK(norm);
