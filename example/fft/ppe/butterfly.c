/* One radix-2 step on row y, in place: joins transforms of `span` points into ones of twice as many.
 * Index x is one of the row's n / 2 pairs. */
#include <ceria/task.h>

static int butterfly(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float2 *factors = ce_get_input(s, rbuf, 0);
    CE_GLOBAL float2 *row = ce_get_output(s, wbuf, 0);
    int64_t span = ce_get_param(s, 0);
    int64_t factor_step = ce_get_param(s, 1);
    int64_t is_inverse = ce_get_param(s, 2);

    int64_t k = s->x & (span - 1);
    int64_t first = 2 * s->x - k;
    float2 w = factors[k * factor_step];
    float cosine = w[0], sine = is_inverse ? -w[1] : w[1];

    float2 a = row[first], b = row[first + span];
    float2 turned = ce_float2(b[0] * cosine - b[1] * sine, b[0] * sine + b[1] * cosine);
    row[first] = a + turned;
    row[first + span] = a - turned;
    return 0;
}
CE_DEFINE_TASK(butterfly);
