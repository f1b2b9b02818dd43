/* The C half of <ceria/task.h>; task_gpu.h gives the same names for OpenCL C. */
#ifndef CERIA_DETAIL_TASK_CPU_H
#define CERIA_DETAIL_TASK_CPU_H

#include <ceria/detail/shared.h>
#include <math.h>

#define CE_GLOBAL
#define CE_LOCAL
#define CE_CONSTANT const
#define CE_HAS_DOUBLE 1

typedef float float2 __attribute__((vector_size(8), may_alias));
typedef float float4 __attribute__((vector_size(16), may_alias));

/* An entry as a body gets it; `base` already points at the slice of index (0, y, z). */
typedef struct ce_buffer_ {
    char *base;
    int64_t size;
} ce_buffer_;

#define CE_MIXED_STRIDES_ (-1)

/* Copies bytes that may be outside the local store, through its software cache. Returns `to`. */
typedef void *ce_gatherer_(void *to, const void *from, size_t bytes);

typedef struct ce_frame_ {
    const ce_buffer_ *buffers[2]; /* inputs, then outputs */
    const ce_slice *slices[2];    /* NULL if nothing is sliced */
    const ce_slice *layouts[2];   /* the same, with the stride_x and pitch of this memory */
    const int64_t *params;
    int counts[2], param_count;
    int stride; /* the stride_x that all entries share: a constant, so that the loop over x vectorises */
    void *local_memory;
    TaskManager *manager;
    ce_gatherer_ *gather; /* NULL while every entry is within reach */
} ce_frame_;

static inline int ce_count_(const ce_frame_ *frame, int list) {
    return frame->counts[list];
}

static inline int64_t ce_size_(const ce_frame_ *frame, int list, int i) {
    return frame->buffers[list][i].size;
}

static inline ce_slice ce_slice_(const ce_frame_ *frame, int list, int i) {
    ce_slice whole = {0, 0, 0, 0, 0, 0, 0, 0, 0};
    return frame->slices[list] ? frame->slices[list][i] : whole;
}

static inline int64_t ce_pitch_(const ce_frame_ *frame, int list, int i) {
    return frame->layouts[list] ? frame->layouts[list][i].pitch : 0;
}

static inline void *ce_address_(const ce_frame_ *frame, void *buffers, int list, int i, int64_t x, int64_t y,
                                int64_t z) {
    (void)y, (void)z;
    int64_t stride = frame->stride;
    if (stride == CE_MIXED_STRIDES_)
        stride = frame->layouts[list] ? frame->layouts[list][i].stride_x : 0;
    return ((const ce_buffer_ *)buffers)[i].base + x * stride;
}

/* The first parameters are always stored, so that the usual read is a plain load. */
#define CE_STORED_PARAMS_ 3

static inline int64_t ce_param_(const ce_frame_ *frame, int i) {
    return i < CE_STORED_PARAMS_ || i < frame->param_count ? frame->params[i] : 0;
}

static inline double ce_double_of_bits_(int64_t bits) {
    double value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float ce_param_float_(const ce_frame_ *frame, int i) {
    return (float)ce_double_of_bits_(ce_param_(frame, i));
}

/* A variable of the element's type, whose `const` the comma drops. */
#define CE_ROOM_FOR_(pointer) ((__typeof__((void)0, *(pointer))[1]){0})
#define ce_gather(s, pointer)                                                                                \
    ((s)->frame.gather                                                                                       \
         ? *(__typeof__(&*(pointer)))(s)->frame.gather(CE_ROOM_FOR_(pointer), pointer, sizeof *(pointer))    \
         : *(pointer))

#define CE_EACH_ITEM_(s, axis)                                                                               \
    for ((s)->item_##axis = 0, (s)->axis = (s)->group_##axis * (s)->items_##axis;                            \
         (s)->item_##axis < (s)->items_##axis; (s)->item_##axis++, (s)->axis++)
#define CE_PHASE(s) CE_EACH_ITEM_(s, z) CE_EACH_ITEM_(s, y) CE_EACH_ITEM_(s, x)

/* Buffers hold plain integers, which <stdatomic.h> does not take. Relaxed, as in OpenCL C 1.2. */
#define ce_atomic_add(pointer, value) __atomic_fetch_add(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_sub(pointer, value) __atomic_fetch_sub(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_and(pointer, value) __atomic_fetch_and(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_or(pointer, value) __atomic_fetch_or(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_xor(pointer, value) __atomic_fetch_xor(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_exchange(pointer, value) __atomic_exchange_n(pointer, value, __ATOMIC_RELAXED)
#define ce_atomic_compare_exchange(pointer, expected, value)                                                 \
    __extension__({                                                                                          \
        __typeof__(*(pointer) + 0) ce_old_ = (expected);                                                     \
        __atomic_compare_exchange_n(pointer, &ce_old_, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);    \
        ce_old_;                                                                                             \
    })
#define CE_ATOMIC_EXTREME_(pointer, value, beats)                                                            \
    __extension__({                                                                                          \
        __typeof__(&*(pointer)) ce_at_ = (pointer);                                                          \
        __typeof__(*ce_at_ + 0) ce_new_ = (value), ce_old_ = __atomic_load_n(ce_at_, __ATOMIC_RELAXED);      \
        while (ce_new_ beats ce_old_ && !__atomic_compare_exchange_n(ce_at_, &ce_old_, ce_new_, true,        \
                                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {  \
        }                                                                                                    \
        ce_old_;                                                                                             \
    })
#define ce_atomic_min(pointer, value) CE_ATOMIC_EXTREME_(pointer, value, <)
#define ce_atomic_max(pointer, value) CE_ATOMIC_EXTREME_(pointer, value, >)

#endif
