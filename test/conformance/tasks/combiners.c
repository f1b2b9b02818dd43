#include "combiners.h"

static Best better(Best a, Best b) {
    return b.value > a.value || (b.value == a.value && b.at < a.at) ? b : a;
}
#define NO_BEST                                                                                              \
    { -INFINITY, INT64_MAX }
CE_DEFINE_COMBINER(better, Best, NO_BEST);

static int argmax(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const double *value = ce_get_input(s, rbuf, 0);
    CE_GLOBAL Best *best = ce_get_output(s, wbuf, 0);
    *best = better(*best, (Best){*value, s->x});
    return 0;
}
CE_DEFINE_TASK(argmax);

static Span widen(Span a, Span b) {
    return (Span){a.count + b.count, b.lowest < a.lowest ? b.lowest : a.lowest,
                  b.highest > a.highest ? b.highest : a.highest};
}
#define NO_SPAN                                                                                              \
    { 0, INT32_MAX, INT32_MIN }
CE_DEFINE_COMBINER(widen, Span, NO_SPAN);

/* Index x joins span x modulo parameter 0. */
static int spans_of_indices(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL Span *spans = ce_get_output(s, wbuf, 0);
    CE_PHASE (s) {
        int64_t i = s->x % ce_get_param(s, 0);
        spans[i] = widen(spans[i], (Span){1, (int32_t)s->x, (int32_t)s->x});
    }
    return 0;
}
CE_DEFINE_TASK(spans_of_indices);
