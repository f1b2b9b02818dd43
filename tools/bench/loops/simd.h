/* The loops of tasks.c in OpenMP SIMD. */
#ifndef BENCH_LOOPS_SIMD_H
#define BENCH_LOOPS_SIMD_H

#include <stddef.h>

enum { SCALE_AND_ADD, BLEND_BYTES, WIDEN, DOT_FLOATS, DOT_DOUBLES, LOOPS };

typedef struct Operands {
    float factor;
    void *a, *b, *out;
    size_t count;
} Operands;

/* Returns a dot product, or else 0. */
typedef double SimdLoop(const Operands *with, size_t first, size_t end);

SimdLoop *simd_loop(int loop, int bits);

#endif
