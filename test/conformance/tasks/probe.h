/* What one index of the task "probe_slices" is told, and what it writes down. */
#ifndef TEST_CONFORMANCE_TASKS_PROBE_H
#define TEST_CONFORMANCE_TASKS_PROBE_H

#include <ceria/task.h>

CE_TASK_HEADER;

typedef struct Probe {
    int32_t reads, writes; /* indices that share an output slice must not all touch it */
    ce_shape input, output;
    int64_t sum; /* of the bytes of the input slice and its halo */
} Probe;

#endif
