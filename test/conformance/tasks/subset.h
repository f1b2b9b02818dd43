/* Records that the tasks of the portable subset share with the host. */
#ifndef TEST_CONFORMANCE_TASKS_SUBSET_H
#define TEST_CONFORMANCE_TASKS_SUBSET_H

#include <ceria/task.h>
#include <float.h>
#include <limits.h>
#include <stdlib.h>

CE_TASK_HEADER;

typedef struct VectorResults {
    float4 argument, assigned, squared, squared_in_place, range, arithmetic;
    float2 pair;
    float sum;
} VectorResults;

/* The order of the fields forces padding. */
typedef struct Mixed {
    int8_t i8;
    int64_t i64;
    uint8_t u8;
    int16_t i16;
    uint32_t u32;
    uint16_t u16;
    float4 vector;
    int32_t i32;
    uint64_t u64;
    uint32_t size;
} Mixed;

typedef struct Counters {
    int32_t sum, difference, minimum, maximum;
    uint32_t unsigned_minimum, unsigned_maximum, all, any, parity;
    uint32_t latest, displaced, flag, winners, next_ticket;
} Counters;

/* Each of many indices adds to all of these. */
typedef struct Sums {
    int64_t signed_sum;
    uint64_t unsigned_sum;
    float float_sum, float_tickets;
} Sums;

/* The maths functions under test. Both sides apply this list: each call is of `v`, which is about 0.6. F
 * gives a name the ending for the type, and `e` and `w` take second results. */
#define MATHS(X, F)                                                                                          \
    X(F(sqrt)(v)), X(F(sin)(v)), X(F(cos)(v)), X(F(tan)(v)), X(F(asin)(v)), X(F(acos)(v)), X(F(atan)(v)),    \
        X(F(atan2)(v, 2)), X(F(sinh)(v)), X(F(cosh)(v)), X(F(tanh)(v)), X(F(asinh)(v)), X(F(acosh)(v + 1)),  \
        X(F(atanh)(v)), X(F(exp)(v)), X(F(exp2)(v)), X(F(expm1)(v)), X(F(log)(v)), X(F(log2)(v)),            \
        X(F(log10)(v)), X(F(log1p)(v)), X(F(logb)(v)), X(F(ilogb)(v)), X(F(pow)(v, 2.5F)), X(F(cbrt)(v)),    \
        X(F(hypot)(v, 2)), X(F(erf)(v)), X(F(erfc)(v)), X(F(tgamma)(v)), X(F(lgamma)(v * 9)),                \
        X(F(fabs)(-v)), X(F(floor)(-v)), X(F(ceil)(v)), X(F(round)(v)), X(F(trunc)(v * 9)),                  \
        X(F(rint)(v * 9)), X(F(nearbyint)(v)), X(F(lround)(-v)), X(F(llround)(v * 9)), X(F(lrint)(v)),       \
        X(F(llrint)(-v * 9)), X(F(fmod)(v * 9, 2)), X(F(remainder)(v * 9, 2)), X(F(remquo)(v * 99, 2, &e)),  \
        X(e & 7), X(F(frexp)(v * 9, &e)), X(e), X(F(modf)(v * 9, &w)), X(w), X(F(ldexp)(v, 3)),              \
        X(F(scalbn)(v, -3)), X(F(scalbln)(v, 5)), X(F(fmin)(v, 0.25F)), X(F(fmax)(v, 1)), X(F(fdim)(1, v)),  \
        X(F(fma)(v, v, 1)), X(F(copysign)(v, -1)), X(F(nextafter)(v, 1) - v), X(isnan(F(nan)("")) != 0),     \
        X(isinf(v / (v - v)) != 0), X(isfinite(v) != 0), X(isnormal(v) != 0), X(signbit(-v) != 0),           \
        X(fpclassify(v - v) == FP_ZERO), X(fpclassify(v) == FP_NORMAL), X(isgreater(v, 0.5F)),               \
        X(isgreaterequal(v, v)), X(isless(v, 0.5F)), X(islessequal(v, v)), X(islessgreater(v, v)),           \
        X(isunordered(v, NAN)), X(v / 3), X(M_PI *v)
#define FOR_FLOATS(name) name##f
#define FOR_DOUBLES(name) name

#define UNSIGNED_64(number) number##ULL
#define JOINED(a, b) a##b
#define EXPANDED_AND_JOINED(a, b) JOINED(a, b)
#define SUFFIX llu

/* Expressions that OpenCL C would read in its own way. `x` has 64 bits, `i` is the int -7, and `f` is 3.0F.
 */
#define C_MEANINGS(X)                                                                                        \
    X((x * 0x9E3779B97F4A7C15ULL) >> 58), X((x * 0x9E3779B97F4A7C15llu) % 1000), X((x * 77777uLL) >> 60),    \
        X((x * UNSIGNED_64(77777)) >> 60), X((x * JOINED(77777, Ull)) >> 60),                                \
        X((x * EXPANDED_AND_JOINED(77777, SUFFIX)) >> 60), X(((unsigned long long)x * x) >> 60),             \
        X(((long unsigned int long)x * x) >> 60), X(sizeof(long long)), X(sizeof 1LL), X((i + 0ULL) >> 63),  \
        X(ULLONG_MAX % 1000), X(LLONG_MIN / 3), X(__builtin_clzll(77777)), X(abs(i) - 9), X(abs(i) > -1),    \
        X(labs(i * 5000000000) / -2), X(llabs(i) - 9), X(sizeof abs((short)i)), X(sqrt(i *i)),               \
        X(sizeof sqrt(f)), X(sizeof sqrtf(0.1 * f)), X(pow(f, 2.0)), X(pow(10, -i)), X(sqrt(f) * 1e12),      \
        X(floor(i * 100000001)), X(fmax(i, 2)), X(fabs(i + 0.0)), X(sizeof lroundf(f)), X(sizeof true),      \
        X(sizeof(bool)), X(sizeof(size_t)), X(SIZE_MAX >> 1), X(PTRDIFF_MIN), X(INTMAX_MAX),                 \
        X(sizeof(int_fast16_t)), X(UINT_LEAST16_MAX), X(UINTMAX_C(1) << 40), X((char)(i * 20)), X(CHAR_MIN), \
        X('\xE9'), X(FLT_TRUE_MIN *f / FLT_TRUE_MIN)

#endif
