#include "array.h"

void *allocate(size_t count, size_t element_bytes) {
    return allocated(calloc(count ? count : 1, element_bytes));
}

void *grow_array(void *elements, uint32_t *capacity, size_t element_bytes) {
    *capacity = *capacity ? 2 * *capacity : 4;
    return allocated(*capacity ? reallocarray(elements, *capacity, element_bytes) : NULL);
}

void sort_array(void *elements, size_t count, size_t element_bytes,
                int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(elements, count, element_bytes, compare);
}
