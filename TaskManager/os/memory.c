#include "os/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

void *memory_allocate(size_t bytes) {
    if (bytes > PTRDIFF_MAX - HUGE_PAGE_BYTES)
        return NULL;
    if (bytes < HUGE_PAGE_BYTES / 2)
        return aligned_alloc(MEMORY_ALIGNMENT, round_up(bytes ? bytes : 1, MEMORY_ALIGNMENT));
    bytes = round_up(bytes, HUGE_PAGE_BYTES);
    void *memory = aligned_alloc(HUGE_PAGE_BYTES, bytes);
    if (memory)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void *memory_allocate_zeroed(size_t bytes) {
    void *memory = memory_allocate(bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *memory_copy_past_cache(void *to, const void *from, size_t bytes) {
#ifdef __SSE2__
    enum { WORTH_A_FENCE = 4096 };
    if (bytes >= WORTH_A_FENCE && ((uintptr_t)to | bytes) % sizeof(__m128i) == 0) {
        for (size_t i = 0; i < bytes / sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
        _mm_sfence();
        return to;
    }
#endif
    return memcpy(to, from, bytes);
}

void *array_reserve(void *array, size_t *capacity, size_t count, size_t element_bytes) {
    if (count <= *capacity)
        return array;
    size_t wanted = count > 2 * *capacity ? count : 2 * *capacity;
    array = reallocarray(array, wanted, element_bytes);
    if (array)
        *capacity = wanted;
    return array;
}
