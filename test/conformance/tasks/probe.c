#include "probe.h"

/* Sums its slice of input 0, and fills its slice of output 0 with parameter 0. Output 1 is its Probe. */
static int probe_slices(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint8_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint8_t *out = ce_get_output(s, wbuf, 0);
    CE_GLOBAL Probe *probe = ce_get_output(s, wbuf, 1);
    ce_shape from = ce_get_input_shape(s, 0), to = ce_get_output_shape(s, 0);
    probe->input = from;
    probe->output = to;
    for (int64_t row = -from.above; probe->reads && row < from.rows + from.below; row++)
        for (int64_t i = -from.before; i < from.bytes + from.after; i++)
            probe->sum += in[row * from.pitch + i];
    for (int64_t row = 0; probe->writes && row < to.rows; row++)
        for (int64_t i = 0; i < to.bytes; i++)
            out[row * to.pitch + i] = (uint8_t)ce_get_param(s, 0);
    return 0;
}
CE_DEFINE_TASK(probe_slices);
