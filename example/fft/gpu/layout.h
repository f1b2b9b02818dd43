/* What the host and the kernels agree on. */
#ifndef FFT_GPU_LAYOUT_H
#define FFT_GPU_LAYOUT_H

#include <ceria/task.h>

CE_TASK_HEADER;

/* A group transforms items_y lines. Each has items_x items, which hold 16, 32 or 64 points in registers, so
 * the length is a constant when the kernel is compiled. Whatever an item holds passes through local memory
 * in rounds of the same size. */
enum {
    ROUND_POINTS = 16,
    LOCAL_FLOATS_PER_ITEM = ROUND_POINTS + 1, /* one is padding, against bank conflicts */
};

/* The spectrum lies in strips of columns, a pair of rows after another. Wider strips suit the row stages,
 * narrower ones the column stage. */
enum { STRIP_COLUMNS = 4 };

enum { STRETCH_PIXELS_PER_ITEM = 8 };

/* The parameters of the three transforming stages. */
enum {
    PARAM_WIDTH,
    PARAM_HEIGHT,
    PARAM_PADDED_WIDTH,
    PARAM_PADDED_HEIGHT,
    PARAM_ROW_PAIRS, /* in a strip */
    PARAM_HAS_FLOATS,
    PARAM_STOP_COLUMNS,
    PARAM_U_SCALE, /* this and the rest are the StopBand */
    PARAM_V_SCALE,
    PARAM_RADIUS_SQUARED,
    PARAM_COUNT
};

#endif
