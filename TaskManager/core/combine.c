/* A portable task, so that CPUs and devices merge reductions with the same code. */
#include "core/combine.h"

/* Signed sums wrap, so they are added as `sum_type`. */
#define DEFINE_MERGE(name, type, sum_type)                                                                   \
    static void name(const SchedTask *s, CE_GLOBAL const type *lanes, CE_GLOBAL type *merged) {              \
        int64_t reduction = ce_get_param(s, COMBINE_REDUCTION);                                              \
        type result = merged[s->y * s->nx + s->x];                                                           \
        for (int64_t lane = s->y; lane < ce_get_param(s, COMBINE_INPUT_LANES); lane += s->ny) {              \
            type value = lanes[lane * s->nx + s->x];                                                         \
            if (reduction == CE_SUM)                                                                         \
                result = (type)((sum_type)result + (sum_type)value);                                         \
            else if (reduction == CE_MIN ? value < result : value > result)                                  \
                result = value;                                                                              \
        }                                                                                                    \
        merged[s->y * s->nx + s->x] = result;                                                                \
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
    CE_GLOBAL const void *lanes = ce_get_input(s, rbuf, 0);
    CE_GLOBAL void *merged = ce_get_output(s, wbuf, 0);
    int64_t type = ce_get_param(s, COMBINE_TYPE);
    if (type == CE_INT32)
        merge_int32(s, lanes, merged);
    else if (type == CE_UINT32)
        merge_uint32(s, lanes, merged);
    else if (type == CE_INT64)
        merge_int64(s, lanes, merged);
    else if (type == CE_UINT64)
        merge_uint64(s, lanes, merged);
    else if (type == CE_FLOAT)
        merge_float(s, lanes, merged);
#if CE_HAS_DOUBLE
    else
        merge_double(s, lanes, merged);
#endif
    return 0;
}
CE_DEFINE_TASK(combine);
