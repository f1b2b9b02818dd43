/* The twiddle factors of a transform of n points: factor x is exp(-2 pi i x / n), for x under n / 2. */
#include <ceria/task.h>

static int spinFact(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL float2 *factor = ce_get_output(s, wbuf, 0);

    /* Each from its own angle: multiplying up from the first would gather rounding errors. */
    float angle = -3.14159265358979f * ((float)s->x / (float)s->nx);
    *factor = ce_float2(cosf(angle), sinf(angle));
    return 0;
}
CE_DEFINE_TASK(spinFact);
