/* A horizontal strip of the timeline. Work that is too short to draw is added up in columns a pixel wide, so
 * the drawing's size does not grow with the number of tasks. */
#ifndef CERIA_REPORT_TRACK_H
#define CERIA_REPORT_TRACK_H

#include "report.h"

typedef struct Track {
    int left, width, top, height;
    uint32_t lanes;          /* that share it */
    float (*cover)[COLOURS]; /* for each column, once anything is painted */
    unsigned colours;        /* those painted, as a mask */
} Track;

/* `from` and `to` are pixels from its left end. */
void track_paint(Track *track, double from, double to, int colour);

/* Draws the columns as stacked bars, and frees them. */
void track_draw(FILE *out, Track *track);

#endif
