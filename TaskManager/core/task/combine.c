/* A portable task, so that CPUs and devices merge reductions with the same code. */
#include "core/task/combine.h"

/* Signed sums wrap, so they are added as `sum_type`. The old value comes last: a float that has grown would
 * round each copy away. */
#define DEFINE_MERGE(name, type, sum_type)                                                                   \
    static type name##_two(int64_t reduction, type result, type value) {                                     \
        if (reduction == CE_SUM)                                                                             \
            return (type)((sum_type)result + (sum_type)value);                                               \
        return (reduction == CE_MIN ? value < result : value > result) ? value : result;                     \
    }                                                                                                        \
    static void name(const SchedTask *s, CE_GLOBAL const type *copies, CE_GLOBAL type *merged) {             \
        int64_t reduction = ce_get_param(s, COMBINE_REDUCTION), at = s->y * s->nx + s->x;                    \
        type result = reduction == CE_SUM ? (type) - (type)0 : merged[at];                                   \
        for (int64_t copy = s->y; copy < ce_get_param(s, COMBINE_INPUT_COPIES); copy += s->ny)               \
            result = name##_two(reduction, result, copies[copy * s->nx + s->x]);                             \
        merged[at] = name##_two(reduction, merged[at], result);                                              \
    }

DEFINE_MERGE(merge_int32, int32_t, uint32_t)
DEFINE_MERGE(merge_uint32, uint32_t, uint32_t)
DEFINE_MERGE(merge_int64, int64_t, uint64_t)
DEFINE_MERGE(merge_uint64, uint64_t, uint64_t)
DEFINE_MERGE(merge_float, float, float)
#if CE_HAS_DOUBLE
DEFINE_MERGE(merge_double, double, double)
#endif

static int combine(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const void *copies = ce_get_input(s, rbuf, 0);
    CE_GLOBAL void *merged = ce_get_output(s, wbuf, 0);
    int64_t type = ce_get_param(s, COMBINE_TYPE);
    if (type == CE_INT32)
        merge_int32(s, copies, merged);
    else if (type == CE_UINT32)
        merge_uint32(s, copies, merged);
    else if (type == CE_INT64)
        merge_int64(s, copies, merged);
    else if (type == CE_UINT64)
        merge_uint64(s, copies, merged);
    else if (type == CE_FLOAT)
        merge_float(s, copies, merged);
#if CE_HAS_DOUBLE
    else
        merge_double(s, copies, merged);
#endif
    return 0;
}
CE_DEFINE_TASK(combine);
