/* The elements of the combiners in combiners.c. */
#ifndef TEST_CONFORMANCE_TASKS_COMBINERS_H
#define TEST_CONFORMANCE_TASKS_COMBINERS_H

#include <ceria/task.h>

CE_TASK_HEADER;

typedef struct {
    double value;
    int64_t at;
} Best;

/* Its size is no power of two. */
typedef struct {
    int32_t count, lowest, highest;
} Span;

#endif
