/* What the surveying tasks write down. */
#ifndef TEST_CONFORMANCE_TASKS_SURVEY_H
#define TEST_CONFORMANCE_TASKS_SURVEY_H

#include <ceria/task.h>

CE_TASK_HEADER;

typedef struct AxisView {
    int32_t index, size, group, groups, item, items;
} AxisView;

typedef struct ItemView {
    AxisView axes[3];
    uint32_t visits;
} ItemView;

typedef struct SliceView {
    ce_shape shape;
    int64_t sum; /* of the bytes of the slice and its halo */
} SliceView;

#endif
