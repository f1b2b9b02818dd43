#include "simd.h"

#include <stdint.h>

#ifdef __x86_64__
#define TARGET(features) __attribute__((target(features)))
#else
#define TARGET(features)
#endif

#define PRAGMA(text) _Pragma(#text)

#define DEFINE_LOOP(name, In, Out, clauses, statement)                                                       \
    static double name(const Operands *with, size_t first, size_t end) {                                     \
        __attribute__((unused)) const In *a = with->a, *b = with->b;                                         \
        __attribute__((unused)) Out *out = with->out, factor = (Out)with->factor;                            \
        Out sum = 0;                                                                                         \
        PRAGMA(omp simd clauses)                                                                             \
        for (size_t i = first; i < end; i++)                                                                 \
            statement;                                                                                       \
        return sum;                                                                                          \
    }

/* clang-format off */
#define DEFINE_LOOPS(bits, target)                                                                           \
    target DEFINE_LOOP(scale_##bits, float, float, , out[i] = factor * a[i] + b[i])                          \
    target DEFINE_LOOP(blend_##bits, uint8_t, uint8_t, , out[i] = (uint8_t)((a[i] + b[i] + 1) / 2))          \
    target DEFINE_LOOP(widen_##bits, float, double, , out[i] = a[i])                                         \
    target DEFINE_LOOP(floats_##bits, float, float, reduction(+ : sum), sum += a[i] * b[i])                  \
    target DEFINE_LOOP(doubles_##bits, double, double, reduction(+ : sum), sum += a[i] * b[i])               \
    static SimdLoop *const loops_##bits[LOOPS] = {scale_##bits, blend_##bits, widen_##bits, floats_##bits,   \
                                                  doubles_##bits}
/* clang-format on */

DEFINE_LOOPS(128, );
DEFINE_LOOPS(256, TARGET("avx2,fma,bmi2"));
DEFINE_LOOPS(512, TARGET("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi2"));

SimdLoop *simd_loop(int loop, int bits) {
    return (bits == 512 ? loops_512 : bits == 256 ? loops_256 : loops_128)[loop];
}
