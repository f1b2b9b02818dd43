#include "survey.h"

static int survey_slice(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint8_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL SliceView *views = ce_get_output(s, wbuf, 0);
    SliceView view = {ce_get_input_shape(s, 0), 0};
    ce_shape shape = view.shape;
    for (int64_t row = -shape.above; row < shape.rows + shape.below; row++)
        for (int64_t i = -shape.before; i < shape.bytes + shape.after; i++)
            view.sum += in[row * shape.pitch + i];
    views[s->y * s->nx + s->x] = view;
    return 0;
}
CE_DEFINE_TASK(survey_slice);

/* Copies word x of this index's input slice to word x of its output slice. */
static int copy_column(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    out[s->x] = in[s->x];
    return 0;
}
CE_DEFINE_TASK(copy_column);
