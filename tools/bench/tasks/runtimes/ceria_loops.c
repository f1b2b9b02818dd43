/* The portable bodies of the loops. */
#include <ceria/task.h>

static int add_one(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL float *items = ce_get_output(s, wbuf, 0);
    items[s->x] += 1;
    return 0;
}
CE_DEFINE_TASK(add_one);

/* As cheap as add_one, and so cut up as it is. */
static int note_worker(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL int *items = ce_get_output(s, wbuf, 0);
    items[s->x] = s->worker;
    return 0;
}
CE_DEFINE_TASK(note_worker);

static inline void double_item(SchedTask *s, void *rbuf, void *wbuf, int64_t i) {
    ((CE_GLOBAL float *)ce_get_output(s, wbuf, 0))[i] =
        2 * ((CE_GLOBAL const float *)ce_get_input(s, rbuf, 0))[i];
}

static int twice_whole(SchedTask *s, void *rbuf, void *wbuf) {
    double_item(s, rbuf, wbuf, s->x);
    return 0;
}
CE_DEFINE_TASK(twice_whole);

static int twice_sliced(SchedTask *s, void *rbuf, void *wbuf) {
    double_item(s, rbuf, wbuf, 0);
    return 0;
}
CE_DEFINE_TASK(twice_sliced);
