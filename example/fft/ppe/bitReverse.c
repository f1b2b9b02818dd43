/* Reorders row y for the butterflies: element x comes from the index with x's bits in reverse. */
#include <ceria/task.h>

static int bitReverse(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float2 *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL float2 *out = ce_get_output(s, wbuf, 0);

    int64_t reversed = 0;
    for (int64_t bit = 1; bit < s->nx; bit *= 2)
        reversed = 2 * reversed + ((s->x & bit) != 0);
    out[s->x] = in[reversed];
    return 0;
}
CE_DEFINE_TASK(bitReverse);
