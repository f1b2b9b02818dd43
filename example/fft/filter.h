/* The high-pass filter, from pixels in host memory to pixels in host memory. docs/fft.md defines it. */
#ifndef FFT_FILTER_H
#define FFT_FILTER_H

#include <ceria/ceria.h>

enum { LARGEST_SIDE = 16384 };

/* A result whose peak is under this share of white is rounding noise, and becomes black. */
#define FLAT_SHARE 1e-5

typedef enum PixelType { PIXEL_UINT8, PIXEL_FLOAT } PixelType;

/* Grey pixels from 0 to `white`, row after row with no gaps. */
typedef struct PixelFormat {
    size_t width, height; /* 1 to LARGEST_SIDE */
    PixelType type;
    float white;
} PixelFormat;

/* The first member of each pipeline's own state. */
typedef struct Filter {
    const struct FilterStages *stages;
    TaskManager *tm;
    PixelFormat format;
    double cutoff;
    size_t padded_width, padded_height;
    HTask last_task; /* of the latest run; the others are its predecessors */
} Filter;

/* One pipeline. After a failure, ce_error(filter->tm) has the reason. */
typedef struct FilterStages {
    size_t state_bytes; /* of the struct that starts with a Filter; the rest of it starts as zeros */
    ce_status (*prepare)(Filter *filter);
    ce_status (*start)(Filter *filter, const void *pixels, uint8_t *result); /* need not wait */
    void (*destroy)(Filter *filter); /* also follows a `prepare` that failed half way */
    bool waits;                      /* in `start`, which therefore cannot be recorded */
} FilterStages;

extern const FilterStages plain_stages, tuned_cpu_stages, tuned_gpu_stages;

/* For benchmarks: also transforms the columns that the stop band misses, as a library would. */
extern const FilterStages unpruned_gpu_stages;

/* The tuned pipeline for this manager's backend; where it has both kinds of worker, for large pictures. */
const FilterStages *tuned_stages(const TaskManager *tm);

/* The same, but a picture too small to repay the trip to a GPU stays on the SPEs, if there are any. */
const FilterStages *tuned_stages_for(const TaskManager *tm, PixelFormat format);

/* Makes the tables and buffers for one format and cutoff. Returns NULL with ce_error set if it cannot. */
Filter *filter_create(TaskManager *tm, const FilterStages *stages, PixelFormat format, double cutoff);

/* Fills `result`, width x height bytes, and waits until it is in host memory. */
ce_status filter_run(Filter *filter, const void *pixels, uint8_t *result);

/* The same without the wait: both buffers are the runtime's until ce_wait(*last_task). More pictures may be
 * started meanwhile, in other buffers. After a failure here, there is nothing to wait for. */
ce_status filter_start(Filter *filter, const void *pixels, uint8_t *result, HTask *last_task);

/* A filter's tasks on one pair of buffers, recorded at the first start. It begins as zeros. */
typedef struct FilterGraph {
    ce_graph *graph;
    HTask last_task;
} FilterGraph;

/* filter_start for buffers that come again. The task to wait for is graph->last_task. */
ce_status filter_start_graph(Filter *filter, const void *pixels, uint8_t *result, FilterGraph *graph);

/* Call it, after the wait, before the graph is used with another filter or other buffers. */
void filter_clear_graph(FilterGraph *graph);

/* `filter` may be NULL. */
void filter_destroy(Filter *filter);

/* ---- For the pipelines ---- */

size_t pixel_bytes(PixelType type);

/* The least power of two that is not under `side`. */
size_t padded_side(size_t side);

/* The cutoff in integers, which judge a bin on the circle itself as the definition does. Bin (u, v) is
 * zeroed if (u * u_scale)^2 + (v * v_scale)^2 < radius_squared. All of it fits 31 bits. */
typedef struct StopBand {
    int64_t u_scale, v_scale, radius_squared;
} StopBand;

StopBand stop_band(size_t padded_width, size_t padded_height, double cutoff);

/* In column u, the bins with |v| under this number are zeroed. */
size_t stop_band_reach(StopBand band, size_t u);

/* How many of the columns from u = 0 to W / 2 have such bins, counting the first in any case. */
size_t count_stop_band_columns(StopBand band, size_t padded_width);

#endif
