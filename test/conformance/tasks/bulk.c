/* Tasks for large buffers and long launches. */
#include <ceria/task.h>

/* Each byte of the slice becomes one more than the sum of its input and of the neighbours that the halo
 * shows. */
static int sum_neighbours(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint8_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint8_t *out = ce_get_output(s, wbuf, 0);
    ce_shape shape = ce_get_input_shape(s, 0);
    for (int64_t i = 0; i < shape.bytes; i++) {
        int left = i > 0 || shape.before ? in[i - 1] : 0;
        int right = i + 1 < shape.bytes || shape.after ? in[i + 1] : 0;
        out[i] = (uint8_t)(left + in[i] + right + 1);
    }
    return 0;
}
CE_DEFINE_TASK(sum_neighbours);

/* The affine task for one word, as many times over as parameter 2 says. */
static int affine_often(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    uint32_t word = *in;
    for (int64_t i = 0; i < ce_get_param(s, 2); i++)
        word = word * (uint32_t)ce_get_param(s, 0) + (uint32_t)ce_get_param(s, 1);
    *out = word;
    return 0;
}
CE_DEFINE_TASK(affine_often);

/* The same, with a CPU version in sharing.c. */
static int affine_paced(SchedTask *s, void *rbuf, void *wbuf) {
    return affine_often(s, rbuf, wbuf);
}
CE_DEFINE_TASK(affine_paced);
