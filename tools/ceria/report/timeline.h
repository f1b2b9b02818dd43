/* The timeline's parts: timeline.c draws the work, and frame.c what is around it. */
#ifndef CERIA_REPORT_TIMELINE_H
#define CERIA_REPORT_TIMELINE_H

#include "track.h"

#define PATH_INK "#111"

/* A row's work, and under it the DMA commands that are in flight. */
typedef struct Strips {
    Track work, gets, puts;
} Strips;

typedef struct Timeline {
    FILE *out;
    const Report *report;
    Track path;
    Strips *rows;
    int bottom; /* of the last row */
} Timeline;

/* Places the tracks, begins the drawing, and draws the labels, the axis and the legend. */
void draw_frame(Timeline *timeline);

/* Pixels from the tracks' left end, for a time from the start of the run. It stops at their ends. */
double pixel_of(const Timeline *timeline, int64_t ns);

#endif
