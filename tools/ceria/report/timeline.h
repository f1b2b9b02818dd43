/* The SVG drawing's parts: timeline.c draws the work, and frame.c what is around it. */
#ifndef CERIA_REPORT_TIMELINE_H
#define CERIA_REPORT_TIMELINE_H

#include "strips.h"

enum { LABEL_GAP = 8 };

typedef struct Timeline {
    FILE *out;
    const Report *report;
    Strips strips;
    int left, width, bottom; /* of the strips */
} Timeline;

/* Places the strips, begins the drawing, and draws the labels, the axis and the legend. */
void draw_frame(Timeline *timeline);

/* Pixels from the strips' left end. It stops at their ends. */
double pixel_of(const Timeline *timeline, int64_t ns);

#endif
