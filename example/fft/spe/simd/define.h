/* The tuned tasks for one vector width. The including file defines LANES and TARGET first, with STRIP_LANES
 * and USES_DMA if it needs them, and then uses one of the last two macros. */
#ifndef FFT_SPE_SIMD_DEFINE_H
#define FFT_SPE_SIMD_DEFINE_H

/* In ISO C mode, GCC fuses a multiplication and an addition only when asked. */
#ifdef __clang__
#pragma clang fp contract(fast)
#else
#pragma GCC optimize("O3", "fp-contract=fast")
#endif

#ifndef STRIP_LANES
#define STRIP_LANES LANES
#endif
#ifndef USES_DMA
#define USES_DMA 0
#endif

#include "../tasks.h"
#include "rows.h"
#include "stretch.h"
#if STRIP_LANES == LANES
#include "columns.h"
#endif

#define DEFINE_NAMED_TASK(name, body)                                                                        \
    static int name(SchedTask *s, void *rbuf, void *wbuf) {                                                  \
        return body(s, rbuf, wbuf);                                                                          \
    }                                                                                                        \
    CE_DEFINE_CPU_TASK(name)

/* For a file whose strips are narrower than its vectors, and so are another file's to filter. */
#define DEFINE_BAND_TASKS(set, simd_bits, column_task)                                                       \
    DEFINE_NAMED_TASK(set##_forward_rows, forward_rows);                                                     \
    DEFINE_NAMED_TASK(set##_inverse_rows, inverse_rows);                                                     \
    DEFINE_NAMED_TASK(set##_stretch_rows, stretch_rows);                                                     \
    const TunedTasks set##_tasks = {LANES,                                                                   \
                                    STRIP_LANES,                                                             \
                                    simd_bits,                                                               \
                                    USES_DMA,                                                                \
                                    CE_TASK(set##_forward_rows),                                             \
                                    CE_TASK(column_task),                                                    \
                                    CE_TASK(set##_inverse_rows),                                             \
                                    CE_TASK(set##_stretch_rows)}

#define DEFINE_TUNED_TASKS(set, simd_bits)                                                                   \
    DEFINE_NAMED_TASK(set##_filter_columns, filter_columns);                                                 \
    DEFINE_BAND_TASKS(set, simd_bits, set##_filter_columns)

#endif
