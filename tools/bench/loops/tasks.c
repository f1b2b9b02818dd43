/* Portable bodies as anybody would write them: one element for each index, and nothing for the compiler's
 * sake. */
#include <ceria/task.h>

/* Input 0 has no slices. */
static int scale_and_add(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float *factor = ce_get_input(s, rbuf, 0);
    CE_GLOBAL const float *a = ce_get_input(s, rbuf, 1), *b = ce_get_input(s, rbuf, 2);
    CE_GLOBAL float *out = ce_get_output(s, wbuf, 0);
    *out = *factor * *a + *b;
    return 0;
}
CE_DEFINE_TASK(scale_and_add);

static int blend_bytes(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint8_t *a = ce_get_input(s, rbuf, 0), *b = ce_get_input(s, rbuf, 1);
    CE_GLOBAL uint8_t *out = ce_get_output(s, wbuf, 0);
    *out = (uint8_t)((*a + *b + 1) / 2);
    return 0;
}
CE_DEFINE_TASK(blend_bytes);

static int widen(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float *a = ce_get_input(s, rbuf, 0);
    CE_GLOBAL double *out = ce_get_output(s, wbuf, 0);
    *out = *a;
    return 0;
}
CE_DEFINE_TASK(widen);

static int dot_floats(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float *a = ce_get_input(s, rbuf, 0), *b = ce_get_input(s, rbuf, 1);
    CE_GLOBAL float *sum = ce_get_output(s, wbuf, 0);
    *sum += *a * *b;
    return 0;
}
CE_DEFINE_TASK(dot_floats);

static int dot_doubles(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const double *a = ce_get_input(s, rbuf, 0), *b = ce_get_input(s, rbuf, 1);
    CE_GLOBAL double *sum = ce_get_output(s, wbuf, 0);
    *sum += *a * *b;
    return 0;
}
CE_DEFINE_TASK(dot_doubles);

static int count_bytes(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint8_t *key = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *bins = ce_get_output(s, wbuf, 0);
    bins[*key] += 1;
    return 0;
}
CE_DEFINE_TASK(count_bytes);

static int count_words(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *key = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *bins = ce_get_output(s, wbuf, 0);
    bins[*key] += 1;
    return 0;
}
CE_DEFINE_TASK(count_words);
