/* One way to filter square 8-bit pictures, whose side is a power of two, on a GPU. A call that fails exits
 * with a message. */
#ifndef BENCH_FFT_GPU_GPU_FILTER_H
#define BENCH_FFT_GPU_GPU_FILTER_H

#include "common/scene.h"

/* The first member of each filter's own state. */
typedef struct Entry {
    const Scene *scene;
    size_t bytes, count;                                           /* of a picture; of pictures */
    uint8_t *pixels[MOST_RUNS_A_TURN], *results[MOST_RUNS_A_TURN]; /* pinned, in the filter's own way */
} Entry;

/* Filters picture `from` into result `to`, and waits. */
typedef void Run(Entry *entry, size_t from, size_t to);

typedef struct GpuFilter {
    size_t state_bytes;                           /* the struct starts as zeros after its Entry's sizes */
    const char *(*open)(const char *device_name); /* returns its own device's name, or NULL if it has none */
    void (*prepare)(Entry *entry);                /* makes plans and buffers */
    void (*destroy)(Entry *entry);
    Run *run_from_host;
    Run *run_resident; /* between the next two, during which the buffers are on the device */
    void (*send_pixels)(Entry *entry);
    void (*fetch_results)(Entry *entry);
    void (*run_stream)(Entry *entry, size_t shift); /* each picture i to result i + shift; may be NULL */
} GpuFilter;

extern const GpuFilter ceria_filter, pruned_ceria_filter;

/* A peer that was not installed at build time has a NULL address. */
extern const GpuFilter cufft_filter __attribute__((weak)), vkfft_filter __attribute__((weak));

#endif
