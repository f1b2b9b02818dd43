/* A thread's floating-point mode: its rounding, its traps, and whether it flushes tiny numbers to zero. */
#ifndef OS_FLOAT_MODE_H
#define OS_FLOAT_MODE_H

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>

typedef float float_probe __attribute__((vector_size(16)));
typedef int32_t probe_bits __attribute__((vector_size(16)));

/* A mode, with a quick way to tell it from others. Reading the SSE control register takes longer than a small
 * task does, so an addition stands in for that: it rounds up, rounds down and has a tiny result. */
struct float_mode {
    float_probe terms[2];
    probe_bits sum;
    uint32_t control;
    femode_t saved;
};

/* Notes the calling thread's mode. */
void float_mode_get(struct float_mode *mode);

static inline probe_bits float_mode_sum(const struct float_mode *mode) {
    return (probe_bits)(mode->terms[0] + mode->terms[1]);
}

#if defined(__x86_64__)
/* The x87's register is quick to read, and <fenv.h> sets the same traps there. */
static inline uint32_t float_control(void) {
    uint16_t word;
    __asm__ volatile("fnstcw %0" : "=m"(word));
    return word;
}

static inline bool float_sum_holds(const struct float_mode *mode) {
    return __builtin_ia32_movmskps((float_probe)(float_mode_sum(mode) == mode->sum)) == 15;
}
#else
static inline uint32_t float_control(void) {
    return (uint32_t)fegetexcept();
}

static inline bool float_sum_holds(const struct float_mode *mode) {
    probe_bits are_equal = float_mode_sum(mode) == mode->sum;
    return are_equal[0] & are_equal[1] & are_equal[2];
}
#endif

/* Whether the calling thread is in `mode`. The traps come first, since the addition might set one off. */
static inline bool float_mode_holds(const struct float_mode *mode) {
    return __builtin_expect(float_control() == mode->control, 1) &&
           __builtin_expect(float_sum_holds(mode), 1);
}

#endif
