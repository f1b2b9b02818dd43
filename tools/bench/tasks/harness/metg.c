#include "metg.h"

#include <math.h>

/* Finds work enough, halves it until it no longer is, and interpolates. */
double find_metg(graph_speed (*speed_with_body)(double body_seconds, const void *context),
                 const void *context, double largest_granularity) {
    double body_seconds = 4e-6;
    graph_speed below = speed_with_body(body_seconds, context), above;
    while (below.efficiency < 0.5) {
        if (below.granularity > largest_granularity)
            return INFINITY;
        body_seconds = 1.5 * below.granularity;
        below = speed_with_body(body_seconds, context);
    }
    do {
        above = below;
        body_seconds /= 2;
        below = speed_with_body(body_seconds, context);
    } while (below.efficiency >= 0.5);
    double part = (0.5 - below.efficiency) / (above.efficiency - below.efficiency);
    return below.granularity + part * (above.granularity - below.granularity);
}
