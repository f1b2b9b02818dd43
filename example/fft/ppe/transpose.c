/* Turns columns into rows. A group moves one tile, and its items one element each. */
#include <ceria/task.h>

static int transpose(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float2 *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL float2 *out = ce_get_output(s, wbuf, 0);
    int64_t in_pitch = ce_get_input_shape(s, 0).pitch / (int64_t)sizeof(float2);
    int64_t out_pitch = ce_get_output_shape(s, 0).pitch / (int64_t)sizeof(float2);

    CE_PHASE (s) {
        out[s->item_x * out_pitch + s->item_y] = in[s->item_y * in_pitch + s->item_x];
    }
    return 0;
}
CE_DEFINE_TASK(transpose);
