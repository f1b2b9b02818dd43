#include "filter.h"

#include <math.h>
#include <string.h>

enum { FEWEST_PIXELS_FOR_A_GPU = 512 * 512 };

/* Where the OpenCL device is the CPU itself, the SIMD stages are faster. */
const FilterStages *tuned_stages(const TaskManager *tm) {
    ce_info info = ce_get_info(tm);
    bool prefers_gpu = info.gpus > 0 && (info.spes == 0 || !info.device_is_cpu);
    return prefers_gpu ? &tuned_gpu_stages : &tuned_cpu_stages;
}

const FilterStages *tuned_stages_for(const TaskManager *tm, PixelFormat format) {
    bool is_small = format.width * format.height < FEWEST_PIXELS_FOR_A_GPU;
    return is_small && ce_get_info(tm).spes > 0 ? &tuned_cpu_stages : tuned_stages(tm);
}

Filter *filter_create(TaskManager *tm, const FilterStages *stages, PixelFormat format, double cutoff) {
    Filter *filter = ce_allocate(tm, stages->state_bytes);
    if (!filter)
        return NULL;
    memset(filter, 0, stages->state_bytes);
    *filter =
        (Filter){stages, tm, format, cutoff, padded_side(format.width), padded_side(format.height), {0}};
    if (stages->prepare(filter) == CE_OK)
        return filter;
    filter_destroy(filter);
    return NULL;
}

ce_status filter_run(Filter *filter, const void *pixels, uint8_t *result) {
    ce_status status = filter->stages->start(filter, pixels, result);
    return status == CE_OK ? ce_wait_all(filter->tm) : status;
}

ce_status filter_start(Filter *filter, const void *pixels, uint8_t *result, HTask *last_task) {
    ce_status status = filter->stages->start(filter, pixels, result);
    *last_task = filter->last_task;
    return status;
}

static ce_status record(Filter *filter, const void *pixels, uint8_t *result, FilterGraph *graph) {
    ce_status status = ce_begin_graph(filter->tm);
    if (status != CE_OK)
        return status;
    filter_start(filter, pixels, result, &graph->last_task); /* the end reports any mistake */
    return ce_end_graph(filter->tm, &graph->graph);
}

ce_status filter_start_graph(Filter *filter, const void *pixels, uint8_t *result, FilterGraph *graph) {
    if (filter->stages->waits)
        return filter_start(filter, pixels, result, &graph->last_task);
    ce_status status = graph->graph ? CE_OK : record(filter, pixels, result, graph);
    return status == CE_OK ? ce_spawn_graph(graph->graph) : status;
}

void filter_clear_graph(FilterGraph *graph) {
    ce_free_graph(graph->graph);
    *graph = (FilterGraph){0};
}

void filter_destroy(Filter *filter) {
    if (!filter)
        return;
    filter->stages->destroy(filter);
    ce_free(filter->tm, filter);
}

size_t pixel_bytes(PixelType type) {
    return type == PIXEL_FLOAT ? sizeof(float) : sizeof(uint8_t);
}

size_t padded_side(size_t side) {
    size_t padded = 1;
    while (padded < side)
        padded *= 2;
    return padded;
}

StopBand stop_band(size_t padded_width, size_t padded_height, double cutoff) {
    size_t side = padded_width > padded_height ? padded_width : padded_height;
    double radius = fmin(cutoff, 1) * (double)side; /* no bin lies as far out as 1 */
    return (StopBand){(int64_t)(side / padded_width), (int64_t)(side / padded_height),
                      (int64_t)ceil(radius * radius)};
}

size_t stop_band_reach(StopBand band, size_t u) {
    int64_t across = (int64_t)u * band.u_scale;
    int64_t room = band.radius_squared - across * across;
    return room > 0 ? (size_t)ceil(sqrt((double)room) / (double)band.v_scale) : 0;
}

size_t count_stop_band_columns(StopBand band, size_t padded_width) {
    size_t columns = 1;
    while (columns <= padded_width / 2 && stop_band_reach(band, columns) > 0)
        columns++;
    return columns;
}
