#include "core/task/combine.h"

#if CE_HAS_DOUBLE
#define IF_DOUBLE(code) code
#else
#define IF_DOUBLE(code)
#endif

/* Each has a name, a ce_reduction, a ce_type, the type in C and the identity. Signed sums wrap, so they are
 * added without a sign. */
#define KINDS_OF(KIND, type, T, Sum, lowest, highest)                                                        \
    KIND(sum_of_##T, CE_SUM, type, Sum, 0)                                                                   \
    KIND(least_##T, CE_MIN, type, T, highest)                                                                \
    KIND(greatest_##T, CE_MAX, type, T, lowest)
#define EACH_KIND(KIND)                                                                                      \
    KINDS_OF(KIND, CE_INT32, int32_t, uint32_t, INT32_MIN, INT32_MAX)                                        \
    KINDS_OF(KIND, CE_UINT32, uint32_t, uint32_t, 0, UINT32_MAX)                                             \
    KINDS_OF(KIND, CE_INT64, int64_t, uint64_t, INT64_MIN, INT64_MAX)                                        \
    KINDS_OF(KIND, CE_UINT64, uint64_t, uint64_t, 0, UINT64_MAX)                                             \
    KINDS_OF(KIND, CE_FLOAT, float, float, -INFINITY, INFINITY)                                              \
    IF_DOUBLE(KINDS_OF(KIND, CE_DOUBLE, double, double, -(double)INFINITY, (double)INFINITY))

#define DEFINE_BODY(name, reduction, type, T, identity)                                                      \
    static inline T name(T result, T value) {                                                                \
        if ((reduction) == CE_SUM)                                                                           \
            return result + value;                                                                           \
        return ((reduction) == CE_MIN ? value < result : value > result) ? value : result;                   \
    }                                                                                                        \
    CE_COMBINING_BODY_(name##_body, name, T, identity)
EACH_KIND(DEFINE_BODY)

#define RUN_BODY(name, reduction, type, T, identity)                                                         \
    case COMBINE_KIND(reduction, type):                                                                      \
        return name##_body(s, rbuf, wbuf);

static int combine(SchedTask *s, void *rbuf, void *wbuf) {
    switch (ce_get_param(s, CE_COMBINE_KIND_)) {
        EACH_KIND(RUN_BODY)
    default:
        return 0;
    }
}

#ifndef CE_GPU_CODE
CE_DEFINE_COMBINING_TASK_(combine, NULL);

#define DEFINE_COMBINER(name, reduction, type, T, identity)                                                  \
    CE_COMBINER_ON_HOST_(name##_on_host, name, T, identity);
EACH_KIND(DEFINE_COMBINER)

#define LIST_COMBINER(name, reduction, type, T, identity) [COMBINE_KIND(reduction, type)] = &name##_on_host,
const ce_combiner_ *const built_in_combiners[] = {EACH_KIND(LIST_COMBINER)};
#endif
