/* Tasks that show what a body sees of its lists and parameters. */
#include <ceria/task.h>

/* Word x of output j = the sum of (i + 1) * word x of input i, plus parameter j. */
static int weigh_inputs(SchedTask *s, void *rbuf, void *wbuf) {
    uint32_t sum = 0;
    for (int i = 0; i < ce_get_input_count(s); i++) {
        CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, i);
        sum += (uint32_t)(i + 1) * in[s->x];
    }
    for (int j = 0; j < ce_get_output_count(s); j++) {
        CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, j);
        out[s->x] = sum + (uint32_t)ce_get_param(s, j);
    }
    return 0;
}
CE_DEFINE_TASK(weigh_inputs);

/* Output 0 gets the two counts, then the size of each input and of each output. */
static int measure_lists(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL int64_t *report = ce_get_output(s, wbuf, 0);
    *report++ = ce_get_input_count(s);
    *report++ = ce_get_output_count(s);
    for (int i = 0; i < ce_get_input_count(s); i++)
        *report++ = ce_get_input_size(s, i);
    for (int i = 0; i < ce_get_output_count(s); i++)
        *report++ = ce_get_output_size(s, i);
    return 0;
}
CE_DEFINE_TASK(measure_lists);

static int echo_params(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL int64_t *out = ce_get_output(s, wbuf, 0);
    out[s->x] = ce_get_param(s, (int)s->x);
    return 0;
}
CE_DEFINE_TASK(echo_params);

static int echo_real_params(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL float *floats = ce_get_output(s, wbuf, 0);
    floats[s->x] = ce_get_param_float(s, (int)s->x);
#if CE_HAS_DOUBLE
    CE_GLOBAL double *doubles = ce_get_output(s, wbuf, 1);
    doubles[s->x] = ce_get_param_double(s, (int)s->x);
#endif
    return 0;
}
CE_DEFINE_TASK(echo_real_params);

static int do_nothing(SchedTask *s, void *rbuf, void *wbuf) {
    (void)s, (void)rbuf, (void)wbuf;
    return 0;
}
CE_DEFINE_TASK(do_nothing);
