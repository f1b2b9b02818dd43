/* Fetches what a task will need later, a few cache lines before each step of its transform, so that waiting
 * for memory overlaps the arithmetic. A prefetch is only a hint, so it may reach past a slice. */
#ifndef FFT_SPE_SIMD_LOOKAHEAD_H
#define FFT_SPE_SIMD_LOOKAHEAD_H

#include "vector.h"

enum { LINE_BYTES = 64, MOST_STREAMS = 2, TO_SECOND_LEVEL = 2 };

typedef struct Stream {
    uintptr_t next;
    size_t bytes_a_step;
} Stream;

/* All zeros fetch nothing. */
typedef struct Lookahead {
    Stream streams[MOST_STREAMS];
} Lookahead;

INLINE void fetch_some(Lookahead *ahead) {
    for (Stream *stream = ahead->streams; stream < ahead->streams + MOST_STREAMS; stream++) {
        for (size_t offset = 0; offset < stream->bytes_a_step; offset += LINE_BYTES)
            __builtin_prefetch((const void *)(stream->next + offset), 0, TO_SECOND_LEVEL);
        stream->next += stream->bytes_a_step;
    }
}

#endif
