/* The OpenCL C half of <ceria/task.h>; task_cpu.h gives the same names for C. The runtime defines the
 * macros that describe a launch: CE_GROUPED_, CE_SLICED_, CE_PACKED_ and the counts. */
#ifndef CERIA_DETAIL_TASK_GPU_H
#define CERIA_DETAIL_TASK_GPU_H

typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL
#ifndef NULL
#define NULL 0
#endif
#define offsetof(type, member) __builtin_offsetof(type, member)

#include <ceria/detail/gpu_words.h>
#include <ceria/detail/shared.h>

#define CE_GLOBAL __global
#define CE_LOCAL __local
#define CE_CONSTANT __constant

#if CE_HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define ce_double_of_bits_ as_double
#else
/* So that the compiler's message tells the runtime why. */
#define double ce_double_needs_fp64
#define ce_get_param_double ce_double_needs_fp64
#endif

/* OpenCL C overloads the plain names, and lacks those of C's float functions. */
#define acosf(x) acos((float)(x))
#define asinf(x) asin((float)(x))
#define atanf(x) atan((float)(x))
#define cbrtf(x) cbrt((float)(x))
#define ceilf(x) ceil((float)(x))
#define cosf(x) cos((float)(x))
#define coshf(x) cosh((float)(x))
#define erff(x) erf((float)(x))
#define erfcf(x) erfc((float)(x))
#define exp2f(x) exp2((float)(x))
#define expf(x) exp((float)(x))
#define expm1f(x) expm1((float)(x))
#define fabsf(x) fabs((float)(x))
#define floorf(x) floor((float)(x))
#define log10f(x) log10((float)(x))
#define log1pf(x) log1p((float)(x))
#define log2f(x) log2((float)(x))
#define logf(x) log((float)(x))
#define rintf(x) rint((float)(x))
#define roundf(x) round((float)(x))
#define sinf(x) sin((float)(x))
#define sinhf(x) sinh((float)(x))
#define sqrtf(x) sqrt((float)(x))
#define tanf(x) tan((float)(x))
#define tanhf(x) tanh((float)(x))
#define truncf(x) trunc((float)(x))
#define atan2f(x, y) atan2((float)(x), (float)(y))
#define copysignf(x, y) copysign((float)(x), (float)(y))
#define fmaxf(x, y) fmax((float)(x), (float)(y))
#define fminf(x, y) fmin((float)(x), (float)(y))
#define fmodf(x, y) fmod((float)(x), (float)(y))
#define hypotf(x, y) hypot((float)(x), (float)(y))
#define powf(x, y) pow((float)(x), (float)(y))
#define ldexpf(x, n) ldexp((float)(x), (int)(n))
#define fmaf(x, y, z) fma((float)(x), (float)(y), (float)(z))

#define ce_atomic_add atomic_add
#define ce_atomic_sub atomic_sub
#define ce_atomic_min atomic_min
#define ce_atomic_max atomic_max
#define ce_atomic_and atomic_and
#define ce_atomic_or atomic_or
#define ce_atomic_xor atomic_xor
#define ce_atomic_exchange atomic_xchg
#define ce_atomic_compare_exchange atomic_cmpxchg

#define ce_gather(s, pointer) (*(pointer))

#if CE_GROUPED_
#define CE_BARRIER_ barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
/* The first barrier keeps the phase from changing what slower items still read before it. */
#define CE_PHASE(s) for (int ce_once_ = (CE_BARRIER_, 1); ce_once_; CE_BARRIER_, ce_once_ = 0)
#else
#define CE_PHASE(s) for (int ce_once_ = 1; ce_once_; ce_once_ = 0)
#endif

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
    return i < CE_PARAMS_ ? as_float((uint)frame->words[CE_WORD_OF_PARAM_(i) + 1]) : 0;
}

/* The runtime names the body itself, so a definition need only be a harmless declaration. */
#define CE_NOTHING_ struct ce_nothing_
#define CE_TASK_HEADER CE_NOTHING_
#define CE_EMBED(file) CE_NOTHING_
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
