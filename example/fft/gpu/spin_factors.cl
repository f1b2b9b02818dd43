/* The twiddle factors of every level: factor m + k is exp(-pi i k / m), for each power of two m and k < m.
 * Neighbouring items of a transform then read neighbouring factors. */
#include <ceria/task.h>

static int spin_factors(SchedTask *s, void *rbuf, void *wbuf) {
    __global float2 *factors = ce_get_output(s, wbuf, 0);
    uint index = max((uint)s->x, 1U); /* factor 0 belongs to no level */
    int level = 31 - (int)clz(index);
    float half_turns = ldexp((float)index, -level) - 1;
    factors[s->x] = (float2)(cospi(half_turns), -sinpi(half_turns));
    return 0;
}
