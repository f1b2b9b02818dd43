/* The arithmetic of the tiny tasks, shared with the serial model. It does not commute, so a task that runs
 * out of order, twice or never changes the result. */
#ifndef TEST_SOAK_STIR_H
#define TEST_SOAK_STIR_H

#include <ceria/task.h>

CE_TASK_HEADER;

/* One salt in 1,024 makes a task take some microseconds, which is worth stealing. */
#define SLOW_SALT_MASK 1023
#define SLOW_ROUNDS 2000
#define FAILING_SALT 0

static inline uint64_t blend(uint64_t word, uint64_t value) {
    word = (word ^ value) * 0x9E3779B97F4A7C15UL;
    return word ^ word >> 29;
}

static inline void stir_words(CE_GLOBAL uint64_t *out, int64_t out_count, CE_GLOBAL const uint64_t *in,
                              int64_t in_count, uint64_t salt) {
    for (int i = (salt & SLOW_SALT_MASK) == 0 ? SLOW_ROUNDS : 0; i > 0; i--)
        salt = blend(salt, 1);
    for (int64_t i = 0; i < in_count; i++)
        salt = blend(salt, in[i]);
    for (int64_t i = 0; i < out_count; i++)
        out[i] = blend(out[i], salt);
}

#endif
