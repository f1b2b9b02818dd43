/* Makes the keys, and checks them once they are sorted. */
#ifndef SORT_KEYS_H
#define SORT_KEYS_H

#include <stddef.h>
#include <stdint.h>

typedef enum Distribution { UNIFORM, SORTED, REVERSED, FEW_VALUED, SKEWED, DISTRIBUTIONS } Distribution;

/* In that order, and ending in NULL. */
extern const char *const distribution_names[DISTRIBUTIONS + 1];

/* `name` must be one of them. */
Distribution distribution_named(const char *name);

void generate_keys(uint32_t *keys, size_t count, Distribution distribution, uint64_t seed);

typedef struct Survey {
    size_t descents;   /* keys that are smaller than the one before */
    uint64_t content;  /* a sum of the keys' hashes, which their order does not change */
    uint64_t checksum; /* one that it does change */
} Survey;

Survey survey_keys(const uint32_t *keys, size_t count);

#endif
