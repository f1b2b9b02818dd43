/* A thread's floating-point mode: its rounding, its traps, and whether it flushes tiny numbers to zero. */
#ifndef OS_FLOAT_MODE_H
#define OS_FLOAT_MODE_H

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>

typedef float float_probe __attribute__((vector_size(16)));

/* A mode, with a quick way to tell it from others. Reading the SSE control register takes longer than a small
 * task does, so an addition stands in for that: it rounds up, rounds down and has a tiny result. */
struct float_mode {
    float_probe terms[2];
    uint64_t sum[2];
    uint64_t control;
    femode_t saved;
};

/* Notes the calling thread's mode. */
void float_mode_get(struct float_mode *mode);

/* The control register that is quick to read. It has the traps. */
static inline uint64_t float_control(void) {
#if defined(__x86_64__)
    uint16_t word = 0;
    __asm__ volatile("fnstcw %0" : "=m"(word));
    return word;
#else
    return (uint64_t)fegetround() << 32 | (uint32_t)fegetexcept();
#endif
}

static inline void float_add_terms(const struct float_mode *mode, uint64_t sum[2]) {
    float_probe added = mode->terms[0] + mode->terms[1];
    __builtin_memcpy(sum, &added, sizeof added);
}

/* Whether the calling thread is in `mode`. */
static inline bool float_mode_holds(const struct float_mode *mode) {
    uint64_t sum[2];
    if (float_control() != mode->control) /* the addition might trap */
        return false;
    float_add_terms(mode, sum);
    return ((sum[0] ^ mode->sum[0]) | (sum[1] ^ mode->sum[1])) == 0;
}

#endif
