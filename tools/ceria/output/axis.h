/* An axis of a drawing: its ends, round ticks, and where a value lies. */
#ifndef CERIA_OUTPUT_AXIS_H
#define CERIA_OUTPUT_AXIS_H

#include <stdbool.h>

enum { MOST_TICKS = 24 };

typedef struct Axis {
    bool is_logarithmic;
    double low, high; /* the values at its ends */
    double from, to;  /* and their places in the drawing */
    int tick_count;
    double ticks[MOST_TICKS];
} Axis;

/* Its ends are the ticks next to the values, so that small differences show. 0 <= least <= most. */
Axis linear_axis(double least, double most, double from, double to);

/* Its ends are just beyond the values. 0 < least <= most. */
Axis logarithmic_axis(double least, double most, double from, double to);

double place_on(const Axis *axis, double value);

#endif
