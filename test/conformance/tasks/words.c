/* The everyday tasks of the suite, on 32-bit words. */
#include <ceria/task.h>

static uint32_t apply_affine(const SchedTask *s, uint32_t word) {
    return word * (uint32_t)ce_get_param(s, 0) + (uint32_t)ce_get_param(s, 1);
}

/* out = in * parameter 0 + parameter 1, over this index's slice or else the whole entry. */
static int affine(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    ce_shape from = ce_get_input_shape(s, 0), to = ce_get_output_shape(s, 0);
    for (int64_t row = 0; row < to.rows; row++)
        for (int64_t i = 0; i < to.bytes / 4; i++)
            out[row * to.pitch / 4 + i] = apply_affine(s, in[row * from.pitch / 4 + i]);
    return 0;
}
CE_DEFINE_TASK(affine);

/* The same for word x alone, in the two forms whose loops are vectorised. */
static int affine_at_x(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    out[s->x] = apply_affine(s, in[s->x]);
    return 0;
}
CE_DEFINE_TASK(affine_at_x);

static int affine_element(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    *out = apply_affine(s, *in);
    return 0;
}
CE_DEFINE_TASK(affine_element);

static int fill(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    for (int64_t i = 0; i < ce_get_output_size(s, 0) / 4; i++)
        out[i] = (uint32_t)ce_get_param(s, 0);
    return 0;
}
CE_DEFINE_TASK(fill);

static int fail_at(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf, (void)wbuf;
    return s->x == ce_get_param(s, 0) ? 42 : 0;
}
CE_DEFINE_TASK(fail_at);

static int count_visits(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL uint32_t *visits = ce_get_output(s, wbuf, 0);
    ce_atomic_add(&visits[(s->z * s->ny + s->y) * s->nx + s->x], 1U);
    return 0;
}
CE_DEFINE_TASK(count_visits);

/* Adds one more than its place in the index space to its own slice. */
static int sign_own_word(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL uint32_t *word = ce_get_output(s, wbuf, 0);
    ce_atomic_add(word, (uint32_t)((s->z * s->ny + s->y) * s->nx + s->x + 1));
    return 0;
}
CE_DEFINE_TASK(sign_own_word);

static int report_worker(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL uint32_t *workers = ce_get_output(s, wbuf, 0);
    workers[s->x] = (uint32_t)s->worker;
    return 0;
}
CE_DEFINE_TASK(report_worker);

/* Adds 1 through each output, then doubles what each input shows: 2 * (v + 1) only if they are one pointer.
 */
static int double_through_alias(SchedTask *s, void *rbuf, void *wbuf) {
    for (int entry = 0; entry < ce_get_input_count(s); entry++) {
        CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, entry);
        CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, entry);
        if (in != out)
            return 1;
        for (int64_t i = 0; i < ce_get_output_size(s, entry) / 4; i++) {
            out[i] += 1;
            out[i] = 2 * in[i];
        }
    }
    return 0;
}
CE_DEFINE_TASK(double_through_alias);
