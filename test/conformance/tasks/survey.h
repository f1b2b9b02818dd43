/* What the surveying tasks write down. */
#ifndef TEST_CONFORMANCE_TASKS_SURVEY_H
#define TEST_CONFORMANCE_TASKS_SURVEY_H

#include <ceria/task.h>

CE_TASK_HEADER;

/* In 16 bits, so that the views of the largest group fit a local store. */
typedef struct AxisView {
    int16_t index, size, group, groups, item, items;
} AxisView;

static inline AxisView axis_view(int64_t index, int64_t size, int64_t group, int64_t groups, int64_t item,
                                 int64_t items) {
    AxisView view = {(int16_t)index,  (int16_t)size, (int16_t)group,
                     (int16_t)groups, (int16_t)item, (int16_t)items};
    return view;
}

typedef struct ItemView {
    AxisView axes[3];
    uint32_t visits;
} ItemView;

typedef struct SliceView {
    ce_shape shape;
    int64_t sum; /* of the bytes of the slice and its halo */
} SliceView;

#endif
