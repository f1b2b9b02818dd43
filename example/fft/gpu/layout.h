/* What the host and the kernels agree on. */
#ifndef FFT_GPU_LAYOUT_H
#define FFT_GPU_LAYOUT_H

#include <ceria/task.h>

CE_TASK_HEADER;

/* A group transforms items_x lines. Each has items_y items, which hold 16, 32 or 64 points in registers, so
 * the length is a constant when the kernel is compiled. Whatever an item holds passes through local memory
 * in rounds of the same size. */
enum {
    ROUND_POINTS = 16,
    LOCAL_FLOATS_PER_ITEM = ROUND_POINTS + 1, /* one is padding, against bank conflicts */
};

/* The spectrum lies in strips of columns, a pair of rows after another. Wider strips suit the row stages,
 * narrower ones the column stage. */
enum { STRIP_COLUMNS = 4 };

/* A word holds the 16-bit magnitudes of one x in a pair of rows, the upper row's in its low half. They are
 * shares of that pair's scale. The stretch takes a run of such words at once. */
enum { FULL_SCALE = 0xFFFF, RUN_PIXELS = 4, STRETCH_RUNS_PER_ITEM = 4 };

/* The parameters of all stages but spin_factors. */
enum {
    PARAM_WIDTH,
    PARAM_HEIGHT,
    PARAM_PADDED_WIDTH,
    PARAM_PADDED_HEIGHT,
    PARAM_ROW_PAIRS, /* in a strip */
    PARAM_ROW_RUNS,  /* of magnitudes */
    PARAM_HAS_FLOATS,
    PARAM_STOP_COLUMNS,
    PARAM_U_SCALE, /* this and the rest are the StopBand */
    PARAM_V_SCALE,
    PARAM_RADIUS_SQUARED,
    PARAM_COUNT,
    PARAM_FLAT_LIMIT = PARAM_COUNT /* a float, for the stretch alone */
};

#endif
