/* Records that the tasks of the portable subset share with the host. */
#ifndef TEST_CONFORMANCE_TASKS_SUBSET_H
#define TEST_CONFORMANCE_TASKS_SUBSET_H

#include <ceria/task.h>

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

/* The maths functions under test. Both sides apply this list: each call is of `v`, which is about 0.6. */
#define FLOAT_MATHS(X)                                                                                       \
    X(sqrtf(v)), X(sinf(v)), X(cosf(v)), X(tanf(v)), X(asinf(v)), X(acosf(v)), X(atanf(v)),                  \
        X(atan2f(v, 2.0F)), X(sinhf(v)), X(coshf(v)), X(tanhf(v)), X(expf(v)), X(exp2f(v)), X(logf(v)),      \
        X(log2f(v)), X(log10f(v)), X(powf(v, 2.5F)), X(cbrtf(v)), X(hypotf(v, 2.0F)), X(fabsf(-v)),          \
        X(floorf(-v)), X(ceilf(v)), X(roundf(v)), X(truncf(v * 9)), X(fmodf(v * 9, 2.0F)),                   \
        X(fminf(v, 0.25F)), X(fmaxf(v, 0.25F)), X(fmaf(v, v, v)), X(copysignf(v, -1.0F))
#define DOUBLE_MATHS(X)                                                                                      \
    X(v / 3), X(sqrt(v)), X(sin(v)), X(cos(v)), X(exp(v)), X(log(v)), X(pow(v, 2.5)), X(fabs(-v)),           \
        X(floor(-v))

#endif
