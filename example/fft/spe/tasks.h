/* The four tuned tasks, once for each vector width. The headers in simd/ list their buffers. */
#ifndef FFT_SPE_TASKS_H
#define FFT_SPE_TASKS_H

#include <ceria/ceria.h>

typedef struct TunedTasks {
    size_t lanes; /* floats in a vector */
    const ce_definition *forward_rows, *filter_columns, *inverse_rows, *stretch_rows;
} TunedTasks;

/* The wider two exist on x86-64 alone. */
extern const TunedTasks portable_tasks, avx2_tasks, avx512_tasks;

#endif
