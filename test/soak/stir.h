/* The arithmetic of the tiny tasks, shared with the serial model. A blend does not commute, so a task that
 * runs out of order, twice or never changes the result. */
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

static inline uint64_t dawdle(uint64_t salt) {
    for (int i = (salt & SLOW_SALT_MASK) == 0 ? SLOW_ROUNDS : 0; i > 0; i--)
        salt = blend(salt, 1);
    return salt;
}

static inline void stir_words(CE_GLOBAL uint64_t *out, int64_t out_count, CE_GLOBAL const uint64_t *in,
                              int64_t in_count, uint64_t salt) {
    salt = dawdle(salt);
    for (int64_t i = 0; i < in_count; i++)
        salt = blend(salt, in[i]);
    for (int64_t i = 0; i < out_count; i++)
        out[i] = blend(out[i], salt);
}

/* Some words: planes of rows of `size`. A run has one row. */
typedef struct Box {
    int64_t start, size, rows, pitch, planes, plane_pitch;
} Box;

static inline int64_t box_words(Box box) {
    return box.size * box.rows * box.planes;
}

/* Where its n-th word is. */
static inline int64_t box_word(Box box, int64_t n) {
    int64_t row = n / box.size;
    return box.start + row / box.rows * box.plane_pitch + row % box.rows * box.pitch + n % box.size;
}

static inline uint64_t digest_box(CE_GLOBAL const uint64_t *words, Box box, uint64_t salt) {
    for (int64_t i = 0; i < box_words(box); i++)
        salt = blend(salt, words[box_word(box, i)]);
    return salt;
}

/* Any ce_reduction commutes with itself. Without one, this blends. Two tasks that wrongly run at once lose an
 * update, the more often for the time that passes between reading and writing. */
static inline void fold_box(CE_GLOBAL uint64_t *words, Box box, int64_t how, uint64_t salt) {
    for (int64_t i = 0; i < box_words(box); i++) {
        CE_GLOBAL volatile uint64_t *word = &words[box_word(box, i)];
        uint64_t old = *word, value = blend(dawdle(salt), (uint64_t)i);
        if (how == CE_NO_REDUCTION || how == CE_SUM)
            *word = how == CE_SUM ? old + value : blend(old, value);
        else
            *word = (value < old) == (how == CE_MIN) ? value : old;
    }
}

#endif
