#include "keys.h"

#include "common/random.h"

#include <string.h>

enum { FEW_VALUES = 16 };

const char *const distribution_names[] = {"uniform", "sorted", "reversed", "few-valued", "skewed", NULL};

Distribution distribution_named(const char *name) {
    Distribution distribution = UNIFORM;
    while (strcmp(distribution_names[distribution], name) != 0)
        distribution++;
    return distribution;
}

/* Sorted keys have one step of the range each, and lie anywhere in it. */
static uint32_t key_at(size_t i, size_t count, uint64_t step, Distribution distribution, uint64_t seed) {
    uint64_t bits = random_bits(seed, i);
    uint32_t uniform = (uint32_t)(bits >> 32);
    switch (distribution) {
    case SORTED:
        return (uint32_t)(i * step + (uniform * step >> 32));
    case REVERSED:
        return (uint32_t)((count - 1 - i) * step + (uniform * step >> 32));
    case FEW_VALUED:
        return (uint32_t)random_bits(seed, bits % FEW_VALUES);
    case SKEWED:
        return uniform >> bits % 32;
    default:
        return uniform;
    }
}

void generate_keys(uint32_t *keys, size_t count, Distribution distribution, uint64_t seed) {
    for (size_t i = 0; i < count; i++)
        keys[i] = key_at(i, count, (UINT64_C(1) << 32) / count, distribution, seed);
}

Survey survey_keys(const uint32_t *keys, size_t count) {
    Survey survey = {0};
    for (size_t i = 0; i < count; i++) {
        survey.descents += i > 0 && keys[i] < keys[i - 1];
        survey.content += scramble(keys[i] + UINT64_C(1)); /* zero's hash would add nothing */
        survey.checksum += survey.content;
    }
    return survey;
}
