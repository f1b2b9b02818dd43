/* One step of a reduction of any type, shared by the tasks and the serial reference. */
#ifndef TEST_CONFORMANCE_TASKS_FOLD_H
#define TEST_CONFORMANCE_TASKS_FOLD_H

#include <ceria/task.h>

CE_TASK_HEADER;

/* A body cannot see ce_reduction and ce_type, which belong to the host's header. */
enum { FOLD_SUM, FOLD_MIN, FOLD_MAX, FOLD_OPERATIONS };
enum { FOLD_INT32, FOLD_UINT32, FOLD_INT64, FOLD_UINT64, FOLD_FLOAT, FOLD_DOUBLE, FOLD_TYPES };

#define FOLD_AS(type, value)                                                                                 \
    do {                                                                                                     \
        type next = (type)(value), old = ((CE_GLOBAL type *)bins)[bin];                                      \
        bool wins = operation == FOLD_MIN ? next < old : next > old;                                         \
        ((CE_GLOBAL type *)bins)[bin] = operation == FOLD_SUM ? old + next : wins ? next : old;              \
    } while (0)

/* Values are small, so floating-point sums are exact in any order. 64-bit ones are spread over both halves.
 */
static inline void fold(CE_GLOBAL void *bins, int64_t bin, int64_t type, int64_t operation, int32_t value) {
    int64_t wide = value * (((int64_t)1 << 33) + 1);
    if (type == FOLD_INT32)
        FOLD_AS(int32_t, value);
    if (type == FOLD_UINT32)
        FOLD_AS(uint32_t, value);
    if (type == FOLD_INT64)
        FOLD_AS(int64_t, wide);
    if (type == FOLD_UINT64)
        FOLD_AS(uint64_t, wide);
    if (type == FOLD_FLOAT)
        FOLD_AS(float, value);
#if CE_HAS_DOUBLE
    if (type == FOLD_DOUBLE)
        FOLD_AS(double, wide);
#endif
}

#endif
