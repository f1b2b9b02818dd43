#include "stir.h"

/* In both tasks, parameter 0 is a salt, and parameter 1 the place where the task must run, if it is exact. */
static bool is_misplaced(const SchedTask *s) {
    return ce_get_param(s, 1) != CE_ANY && ce_get_param(s, 1) != s->worker;
}

static int stir(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t salt = ce_get_param(s, 0);
    if (salt == FAILING_SALT)
        return 1;
    if (is_misplaced(s))
        return 2;
    stir_words(ce_get_output(s, wbuf, 0), ce_get_output_size(s, 0) / 8, ce_get_input(s, rbuf, 0),
               ce_get_input_size(s, 0) / 8, (uint64_t)(salt + s->x));
    return 0;
}
CE_DEFINE_TASK(stir);

static Box box_of(ce_shape shape) {
    Box box = {0, shape.bytes / 8, shape.rows, shape.pitch / 8, shape.planes, shape.plane_pitch / 8};
    return box;
}

/* Parameter 2 says how to fold the input into each output. */
static int fold(SchedTask *s, void *rbuf, void *wbuf) {
    uint64_t salt = digest_box(ce_get_input(s, rbuf, 0), box_of(ce_get_input_shape(s, 0)),
                               (uint64_t)(ce_get_param(s, 0) + s->x));
    for (int i = 0; i < ce_get_output_count(s); i++)
        fold_box(ce_get_output(s, wbuf, i), box_of(ce_get_output_shape(s, i)), ce_get_param(s, 2), salt);
    return is_misplaced(s) ? 2 : 0;
}
CE_DEFINE_TASK(fold);
