/* The OpenCL C half of <ceria/task.h>; task_cpu.h gives the same names for C. The runtime defines the
 * macros that describe a launch: CE_GROUPED_, CE_SLICED_, CE_PACKED_ and the counts. */
#ifndef CERIA_DETAIL_TASK_GPU_H
#define CERIA_DETAIL_TASK_GPU_H

#include <ceria/detail/c_in_opencl.h>

#include <ceria/detail/gpu_words.h>
#include <ceria/detail/shared.h>

#define CE_GLOBAL __global
#define CE_LOCAL __local
#define CE_CONSTANT __constant

#define ce_gather(s, pointer) (*(pointer))

/* A packed launch has its words in a buffer, and all its entries in one storage. */
#if CE_PACKED_
#define CE_WORDS_SPACE_ __global
#define CE_STORAGE_COUNT_ 1
#define CE_INPUTS_ ((int)frame->words[CE_WORD_INPUTS_])
#define CE_OUTPUTS_ ((int)frame->words[CE_WORD_OUTPUTS_])
#define CE_PARAMS_ ((int)frame->words[CE_WORD_PARAMS_])
#else
#define CE_WORDS_SPACE_ __private
#define CE_STORAGE_COUNT_ (CE_INPUTS_ + CE_OUTPUTS_ + 1)
#endif

typedef struct ce_frame_ {
    CE_WORDS_SPACE_ const int64_t *words;
    __global char *storage[CE_STORAGE_COUNT_];
    __local void *local_memory;
    int64_t lane; /* which copy of the reductions this item updates */
} ce_frame_;

static inline int ce_count_(const ce_frame_ *frame, int list) {
    return list ? CE_OUTPUTS_ : CE_INPUTS_;
}

static inline CE_WORDS_SPACE_ const int64_t *ce_entry_(const ce_frame_ *frame, int list, int i) {
    return frame->words + CE_WORD_OF_ENTRY_(CE_PARAMS_, CE_SLICED_, list * CE_INPUTS_ + i);
}

static inline int64_t ce_size_(const ce_frame_ *frame, int list, int i) {
    return ce_entry_(frame, list, i)[CE_ENTRY_SIZE_];
}

static inline ce_slice ce_slice_(const ce_frame_ *frame, int list, int i) {
#if CE_SLICED_
    CE_WORDS_SPACE_ const int64_t *w = ce_entry_(frame, list, i) + CE_ENTRY_SLICE_;
    ce_slice slice = {w[0], CE_STRIDE_ >= 0 ? CE_STRIDE_ : w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8]};
#else
    ce_slice slice = {0, 0, 0, 0, 0, 0, 0, 0, 0};
#endif
    return slice;
}

static inline int64_t ce_pitch_(const ce_frame_ *frame, int list, int i) {
    return ce_slice_(frame, list, i).pitch;
}

static inline __global void *ce_address_(const ce_frame_ *frame, void *buffers, int list, int i, int64_t x,
                                         int64_t y, int64_t z) {
    CE_WORDS_SPACE_ const int64_t *entry = ce_entry_(frame, list, i);
    return frame->storage[CE_PACKED_ ? 0 : list * CE_INPUTS_ + i] + entry[CE_ENTRY_OFFSET_] +
           frame->lane * entry[CE_ENTRY_LANE_BYTES_] + ce_slice_start_(ce_slice_(frame, list, i), x, y, z);
}

static inline int64_t ce_param_(const ce_frame_ *frame, int i) {
    return i < CE_PARAMS_ ? frame->words[CE_WORD_OF_PARAM_(i)] : 0;
}

static inline float ce_param_float_(const ce_frame_ *frame, int i) {
    return i < CE_PARAMS_ ? as_float((uint)frame->words[CE_WORD_OF_PARAM_(i) + CE_PARAM_FLOAT_]) : 0;
}

#if CE_HAS_DOUBLE
static inline double ce_param_double_(const ce_frame_ *frame, int i) {
    return i < CE_PARAMS_ ? as_double(frame->words[CE_WORD_OF_PARAM_(i) + CE_PARAM_DOUBLE_]) : 0;
}
#else
#define ce_get_param_double ce_double_needs_fp64
#endif

/* The runtime names the body itself, so a definition need only be a harmless declaration. */
#define CE_NOTHING_ struct ce_nothing_
#define CE_DEFINE_TASK(name) CE_NOTHING_
#define CE_DEFINE_HOST_TASK(name) CE_NOTHING_
#define CE_DEFINE_CPU_TASK(name) CE_NOTHING_
#define CE_DEFINE_GPU_TASK(name, file) CE_NOTHING_
#define CE_DEFINE_CPU_VERSION(task, body) CE_NOTHING_
#define CE_DEFINE_CPU_VERSION_ONCE(task, body) CE_NOTHING_
#define CE_DEFINE_GPU_VERSION(task, body, file) CE_NOTHING_
#undef CE_EXTERN_TASK
#define CE_EXTERN_TASK(name) CE_NOTHING_

#endif
