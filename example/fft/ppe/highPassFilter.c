/* Zeroes the bins of row y that lie inside the cutoff circle. The test is in integers, because rounding
 * would put some bins that are exactly on the circle inside it. */
#include <ceria/task.h>

static int64_t signed_frequency(int64_t index, int64_t n) {
    return 2 * index < n ? index : index - n;
}

static int highPassFilter(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL float2 *row = ce_get_output(s, wbuf, 0);
    int64_t across = signed_frequency(s->x, s->nx) * ce_get_param(s, 0);
    int64_t down = signed_frequency(s->y, s->ny) * ce_get_param(s, 1);
    int64_t radius_squared = ce_get_param(s, 2);

    if (across * across + down * down < radius_squared)
        row[s->x] = ce_float2(0, 0);
    return 0;
}
CE_DEFINE_TASK(highPassFilter);
