/* Growing arrays. */
#ifndef CERIA_TRACE_ARRAY_H
#define CERIA_TRACE_ARRAY_H

#include "allocate.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* In place of an index. */
#define NONE UINT32_MAX

#define ARRAY(Type)                                                                                          \
    struct {                                                                                                 \
        Type *at;                                                                                            \
        uint32_t count, capacity;                                                                            \
    }

/* Gives the new element's index. The value must not itself append to the array. */
#define APPEND(array, ...)                                                                                   \
    ((array).count == (array).capacity                                                                       \
         ? (void)((array).at = grow_array((array).at, &(array).capacity, sizeof *(array).at))                \
         : (void)0,                                                                                          \
     (array).at[(array).count] = (__VA_ARGS__), (array).count++)

#define FOR_EACH(element, array)                                                                             \
    for (__typeof__(*(array).at) *element = (array).at; element && element < (array).at + (array).count;     \
         element++)

#define SORT(array, compare) sort_array((array).at, (array).count, sizeof *(array).at, compare)

/* For a comparison function: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void *grow_array(void *elements, uint32_t *capacity, size_t element_bytes);
void sort_array(void *elements, size_t count, size_t element_bytes,
                int (*compare)(const void *, const void *));

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t element_bytes) __attribute__((returns_nonnull));

#endif
