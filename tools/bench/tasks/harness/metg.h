#ifndef BENCH_METG_H
#define BENCH_METG_H

typedef struct graph_speed {
    double granularity; /* elapsed time x cores / tasks */
    double efficiency;  /* throughput, as a part of the shared peak */
} graph_speed;

/* The least granularity, in seconds, that keeps half of the peak. On a busy machine no work is enough, so
 * past `largest_granularity` it is infinite. */
double find_metg(graph_speed (*speed_with_body)(double body_seconds, const void *context),
                 const void *context, double largest_granularity);

#endif
