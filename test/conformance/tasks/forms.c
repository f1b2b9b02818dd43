/* Bodies for each form of vector loop. */
#include <ceria/task.h>

/* Any of the inputs may have no slices. */
static int multiply_add(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *a = ce_get_input(s, rbuf, 0), *b = ce_get_input(s, rbuf, 1);
    CE_GLOBAL const uint32_t *c = ce_get_input(s, rbuf, 2);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    *out = *a * *b + *c;
    return *out == ce_get_param(s, 0) && *out ? 7 : 0;
}
CE_DEFINE_TASK(multiply_add);

/* Input 1 is a factor and a term. */
static int apply_pair(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0), *pair = ce_get_input(s, rbuf, 1);
    *(CE_GLOBAL uint32_t *)ce_get_output(s, wbuf, 0) = *in * pair[0] + pair[1];
    return 0;
}
CE_DEFINE_TASK(apply_pair);

static int add_byte(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint8_t *in = ce_get_input(s, rbuf, 0), *term = ce_get_input(s, rbuf, 1);
    *(CE_GLOBAL uint8_t *)ce_get_output(s, wbuf, 0) = (uint8_t)(*in + *term);
    return 0;
}
CE_DEFINE_TASK(add_byte);

/* Also sums the squares. */
static int square_widely(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint64_t *square = ce_get_output(s, wbuf, 0), *sum = ce_get_output(s, wbuf, 1);
    *square = (uint64_t)*in * *in;
    *sum += *square;
    return 0;
}
CE_DEFINE_TASK(square_widely);

/* Adds float x to sum x modulo parameter 0, which is a power of two. */
static int sum_floats(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float *term = ce_get_input(s, rbuf, 0);
    CE_GLOBAL float *sums = ce_get_output(s, wbuf, 0);
    sums[s->x & (ce_get_param(s, 0) - 1)] += *term;
    return 0;
}
CE_DEFINE_TASK(sum_floats);
