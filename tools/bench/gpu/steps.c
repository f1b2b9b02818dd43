/* The portable tasks. Parameter 0 is the factor, and parameter 1 the number of steps where it is not one. */
#include "steps.h"

typedef struct __attribute__((aligned(16))) Quad {
    uint32_t a, b, c, d;
} Quad;

static uint32_t one_step(const SchedTask *s, uint32_t word) {
    return word * (uint32_t)ce_get_param(s, 0) + 1;
}

static int do_nothing(SchedTask *s, void *rbuf, void *wbuf) {
    return 0;
}
CE_DEFINE_TASK(do_nothing);

static int step_at_x(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *words = ce_get_output(s, wbuf, 0);
    words[s->x] = one_step(s, words[s->x]);
    return 0;
}
CE_DEFINE_TASK(step_at_x);

static int step_word(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *word = ce_get_output(s, wbuf, 0);
    *word = one_step(s, *word);
    return 0;
}
CE_DEFINE_TASK(step_word);

static int step_quad(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL Quad *quad = ce_get_output(s, wbuf, 0);
    Quad old = *quad;
    *quad = (Quad){one_step(s, old.a), one_step(s, old.b), one_step(s, old.c), one_step(s, old.d)};
    return 0;
}
CE_DEFINE_TASK(step_quad);

static int step_many(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL uint32_t *word = ce_get_output(s, wbuf, 0);
    *word = take_steps(*word, (uint32_t)ce_get_param(s, 0), (uint32_t)ce_get_param(s, 1));
    return 0;
}
CE_DEFINE_TASK(step_many);

/* The same work as another kind of task, for one index and a great many steps. */
static int step_alone(SchedTask *s, void *rbuf, void *wbuf) {
    return step_many(s, rbuf, wbuf);
}
CE_DEFINE_TASK(step_alone);
