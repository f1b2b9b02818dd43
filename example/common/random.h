/* Seeded random numbers without state: the n-th is the same on every machine, whoever asks for it and when.
 */
#ifndef EXAMPLE_COMMON_RANDOM_H
#define EXAMPLE_COMMON_RANDOM_H

#include <stdint.h>

/* SplitMix64's hash. No two inputs give the same result. */
static inline uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static inline uint64_t random_bits(uint64_t seed, uint64_t n) {
    return scramble(scramble(seed) + (n + 1) * UINT64_C(0x9E3779B97F4A7C15));
}

/* Uniform from 0 up to, but not including, 1. */
static inline double random_unit(uint64_t seed, uint64_t n) {
    return (double)(random_bits(seed, n) >> 11) * 0x1p-53;
}

#endif
