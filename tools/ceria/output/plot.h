/* Line plots in SVG, each over its legend. */
#ifndef CERIA_OUTPUT_PLOT_H
#define CERIA_OUTPUT_PLOT_H

#include "format.h"

#include <stdbool.h>
#include <stdio.h>

/* A point whose y is NAN is left out. Its bar runs from `low` to `high`. */
typedef struct Point {
    double x, y, low, high;
} Point;

typedef struct Series {
    const char *name;
    const Point *points; /* by rising x; one alone whose x is NAN is drawn as a level line */
    size_t count;
} Series;

/* x is a count, on a logarithmic axis. */
typedef struct Plot {
    const char *title, *x_title;
    bool is_logarithmic; /* y */
    Short (*format)(double y);
    double (*ideal)(double x); /* a dotted guide, straight on these axes; may be NULL */
    const Series *series;
    size_t series_count;
    double shaded_from; /* larger values of x get a grey ground; 0 for none */
} Plot;

/* Each writes one <svg> that needs no style sheet. The first takes a Plot, and the second puts them side by
 * side. */
void write_plot(FILE *out, const void *subject);
void write_plots(FILE *out, const Plot *plots, size_t count);

/* A plot fits a phone's screen. */
enum { PLOT_WIDTH = 360 };

/* Both show on white and on black. */
#define INK "currentColor"
#define GRID_INK "#88888844"

/* For other drawings in the same style. `anchor` is "start", "middle" or "end". */
void begin_drawing(FILE *out, int width, double height, const char *description);
void draw_title(FILE *out, const char *title);
void draw_text(FILE *out, double x, double y, const char *anchor, const char *text);
/* Starts at x, and is squeezed if it needs more room. */
void draw_fitted_text(FILE *out, double x, double y, double room, const char *text);
double room_for_text(const char *text); /* enough in a wide font */
void draw_line(FILE *out, double x1, double y1, double x2, double y2, const char *colour);

#endif
