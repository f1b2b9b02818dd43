/* Every task here does one job: it adds one to each float, a chunk at a time. */
#ifndef EXAMPLE_DMA_DMA_H
#define EXAMPLE_DMA_DMA_H

#include <ceria/ceria.h>

enum { CHUNK_FLOATS = 4096, CHUNK_BYTES = CHUNK_FLOATS * sizeof(float) };

/* Parameters. Only the pipeline has the last two. */
enum { PARAM_CHUNKS, PARAM_STAGE, PARAM_STAGES };

CE_EXTERN_TASK(single_buffered);
CE_EXTERN_TASK(double_buffered);
CE_EXTERN_TASK(pipeline_stage);

/* A wrong task for one chunk. */
typedef struct Bug {
    const char *name;
    const ce_definition *task;
    bool is_remote; /* it moves the chunk itself */
} Bug;

enum { BUG_COUNT = 12 };
extern const Bug bugs[BUG_COUNT];

static inline void add_one(float *to, const float *from) {
    for (int i = 0; i < CHUNK_FLOATS; i++)
        to[i] = from[i] + 1;
}

#endif
