/* The timeline from top to bottom, which the SVG drawing and the page's script both draw. */
#ifndef CERIA_REPORT_STRIPS_H
#define CERIA_REPORT_STRIPS_H

#include "report.h"

typedef enum Shape { SHAPE_LIMITS, SHAPE_CURVE, SHAPE_PATH, SHAPE_LANES, SHAPE_FLIGHTS } Shape;

typedef struct Strip {
    Shape shape;
    const char *label;
    const Bars *bars; /* for each lane: its flights, or when it stands by; otherwise one list */
    uint32_t first_lane, lanes;
    int top, height; /* in pixels */
} Strip;

typedef ARRAY(Strip) Strips;

/* The caller frees the array. */
Strips strips_of(const Report *report);

/* Of any bar but the path's, which has its span's. */
int colour_of_bar(Shape shape, const Bar *bar);

/* In pixels, of a column with anything in it. DMA has none, since it would look overlapped when it is not. */
static inline float least_height(Shape shape) {
    return shape == SHAPE_FLIGHTS ? 0 : 2;
}

#endif
