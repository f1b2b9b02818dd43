/* Bodies that take the host's word for what it has declared. */
#include <ceria/task.h>

/* Asks for input parameter 0 and output parameter 1 from index parameter 2 on, and for entry 0 before. */
static int ask_for_entries(SchedTask *s, void *rbuf, void *wbuf) {
    bool strays = s->x >= ce_get_param(s, 2);
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, strays ? (int)ce_get_param(s, 0) : 0);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, strays ? (int)ce_get_param(s, 1) : 0);
    out[s->x] = in[s->x];
    return 0;
}
CE_DEFINE_TASK(ask_for_entries);

/* Parameter x as an integer and as a float. */
static int read_each_way(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL int64_t *integers = ce_get_output(s, wbuf, 0);
    CE_GLOBAL float *floats = ce_get_output(s, wbuf, 1);
    integers[s->x] = ce_get_param(s, (int)s->x);
    floats[s->x] = ce_get_param_float(s, (int)s->x);
    return 0;
}
CE_DEFINE_TASK(read_each_way);

/* Four times parameter 0 read as a float, and parameter 1 read as an integer. */
static int read_crosswise(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL int64_t *out = ce_get_output(s, wbuf, 0);
    out[0] = (int64_t)(4 * ce_get_param_float(s, 0));
    out[1] = ce_get_param(s, 1);
    return 0;
}
CE_DEFINE_TASK(read_crosswise);

/* Adds parameter 0 to the sum for each word of its input, or once if it has none. */
static int add_terms(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL float *sum = ce_get_output(s, wbuf, 0);
    for (int64_t left = ce_get_input_count(s) ? ce_get_input_size(s, 0) / 4 : 1; left > 0; left--)
        *sum += ce_get_param_float(s, 0);
    return 0;
}
CE_DEFINE_TASK(add_terms);
