/* The tuned tasks for one vector width. The including file defines LANES and TARGET first, and then uses
 * DEFINE_TUNED_TASKS. */
#ifndef FFT_SPE_SIMD_DEFINE_H
#define FFT_SPE_SIMD_DEFINE_H

/* In ISO C mode, GCC fuses a multiplication and an addition only when asked. */
#ifdef __clang__
#pragma clang fp contract(fast)
#else
#pragma GCC optimize("O3", "fp-contract=fast")
#endif

#include "../tasks.h"
#include "columns.h"
#include "rows.h"
#include "stretch.h"

#define DEFINE_NAMED_TASK(name, body)                                                                        \
    static int name(SchedTask *s, void *rbuf, void *wbuf) {                                                  \
        return body(s, rbuf, wbuf);                                                                          \
    }                                                                                                        \
    CE_DEFINE_CPU_TASK(name)

#define DEFINE_TUNED_TASKS(set)                                                                              \
    DEFINE_NAMED_TASK(set##_forward_rows, forward_rows);                                                     \
    DEFINE_NAMED_TASK(set##_filter_columns, filter_columns);                                                 \
    DEFINE_NAMED_TASK(set##_inverse_rows, inverse_rows);                                                     \
    DEFINE_NAMED_TASK(set##_stretch_rows, stretch_rows);                                                     \
    const TunedTasks set##_tasks = {LANES, CE_TASK(set##_forward_rows), CE_TASK(set##_filter_columns),       \
                                    CE_TASK(set##_inverse_rows), CE_TASK(set##_stretch_rows)}

#endif
