#ifndef OS_MEMORY_H
#define OS_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#define MEMORY_ALIGNMENT 128
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

static inline size_t round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* Spreads the bits of a key: splitmix64's last step. */
static inline uint64_t scramble(uint64_t key) {
    key = (key ^ key >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    key = (key ^ key >> 27) * UINT64_C(0x94D049BB133111EB);
    return key ^ key >> 31;
}

/* Memory for free(), aligned to MEMORY_ALIGNMENT, on huge pages if it is large. NULL if there is none. */
void *memory_allocate(size_t bytes);
void *memory_allocate_zeroed(size_t bytes);

/* memcpy for bytes that will not be read soon. */
void *memory_copy_past_cache(void *to, const void *from, size_t bytes);

/* Makes room for `count` elements in a malloc'd array, at least doubling it. Returns the array, or NULL
 * with the old one intact. */
void *array_reserve(void *array, size_t *capacity, size_t count, size_t element_bytes);

#endif
