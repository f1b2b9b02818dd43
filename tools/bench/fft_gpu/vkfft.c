/* The filter on VkFFT's OpenCL backend, on Ceria's device but in a context of its own. */
#include "gpu_filter.h"
#include "opencl/device.h"
#include "vkfft_plan.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP_ITEMS = 256 };

typedef enum Pass { CONVERT, MASK, FIND_PEAK, STRETCH, PASS_COUNT } Pass;

/* A picture on the device, and the buffer that pins its host memory. */
typedef struct Copies {
    cl_mem device, pinned;
} Copies;

typedef struct VkfftEntry {
    Entry base;
    VkfftPlan *plan;
    cl_kernel passes[PASS_COUNT];
    cl_mem matrix, peak;
    Copies pixels[MOST_RUNS_A_TURN], results[MOST_RUNS_A_TURN];
} VkfftEntry;

extern const char vkfft_passes[];
__asm__(".pushsection .rodata\n"
        "vkfft_passes: .incbin \"tools/bench/fft_gpu/vkfft_passes.cl\"\n"
        ".byte 0\n"
        ".popsection");

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static const char *open_device(const char *device_name) {
    device = find_device(device_name);
    if (!device)
        return NULL;
    cl_int error;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    cl_must(error, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &error);
    cl_must(error, "clCreateCommandQueue");
    return device_name;
}

static cl_mem create_buffer(cl_mem_flags flags, size_t bytes) {
    cl_int error;
    cl_mem buffer = clCreateBuffer(context, flags, bytes, NULL, &error);
    cl_must(error, "clCreateBuffer");
    return buffer;
}

static uint8_t *create_copies(Copies *copies, size_t bytes) {
    *copies = (Copies){create_buffer(CL_MEM_READ_WRITE, bytes), create_buffer(CL_MEM_ALLOC_HOST_PTR, bytes)};
    cl_int error;
    uint8_t *host = clEnqueueMapBuffer(queue, copies->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                       0, NULL, NULL, &error);
    cl_must(error, "clEnqueueMapBuffer");
    return host;
}

static void destroy_copies(Copies copies, uint8_t *host) {
    CL_MUST(clEnqueueUnmapMemObject(queue, copies.pinned, host, 0, NULL, NULL));
    CL_MUST(clReleaseMemObject(copies.pinned));
    CL_MUST(clReleaseMemObject(copies.device));
}

static void build_passes(VkfftEntry *e, size_t side) {
    static const char *const names[PASS_COUNT] = {"convert", "mask", "find_peak", "stretch"};
    char options[128];
    snprintf(options, sizeof options, "-DSIDE=%zuU -DRADIUS_SQUARED=%uU -DFLAT_LIMIT=%ef", side,
             (unsigned)stop_band(side, side, e->base.scene->cutoff).radius_squared,
             FLAT_SHARE * UINT8_MAX * (double)e->base.bytes);
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){vkfft_passes}, NULL, &error);
    cl_must(error, "clCreateProgramWithSource");
    CL_MUST(clBuildProgram(program, 1, &device, options, NULL, NULL));
    for (Pass pass = 0; pass < PASS_COUNT; pass++) {
        e->passes[pass] = clCreateKernel(program, names[pass], &error);
        cl_must(error, "clCreateKernel");
        CL_MUST(clSetKernelArg(e->passes[pass], 0, sizeof e->matrix, &e->matrix));
        CL_MUST(clSetKernelArg(e->passes[pass], 1, sizeof e->peak, &e->peak));
    }
    CL_MUST(clReleaseProgram(program));
}

static void prepare(Entry *entry) {
    VkfftEntry *e = (VkfftEntry *)entry;
    size_t side = entry->scene->format.width;
    e->matrix = create_buffer(CL_MEM_READ_WRITE, side * (side + 2) * sizeof(float));
    e->peak = create_buffer(CL_MEM_READ_WRITE, sizeof(float));
    e->plan = create_vkfft_plan(device, context, e->matrix, side);
    build_passes(e, side);
    for (size_t i = 0; i < entry->count; i++) {
        entry->pixels[i] = create_copies(&e->pixels[i], entry->bytes);
        entry->results[i] = create_copies(&e->results[i], entry->bytes);
    }
}

static void destroy(Entry *entry) {
    VkfftEntry *e = (VkfftEntry *)entry;
    for (size_t i = 0; i < entry->count; i++) {
        destroy_copies(e->pixels[i], entry->pixels[i]);
        destroy_copies(e->results[i], entry->results[i]);
    }
    for (Pass pass = 0; pass < PASS_COUNT; pass++)
        CL_MUST(clReleaseKernel(e->passes[pass]));
    destroy_vkfft_plan(e->plan);
    CL_MUST(clReleaseMemObject(e->matrix));
    CL_MUST(clReleaseMemObject(e->peak));
    CL_MUST(clFinish(queue));
}

/* `picture` is the third argument, for the passes that have one. */
static void queue_pass(const VkfftEntry *e, Pass pass, cl_mem picture) {
    size_t items = GROUP_ITEMS, all_items = e->base.scene->format.height * items;
    if (picture)
        CL_MUST(clSetKernelArg(e->passes[pass], 2, sizeof picture, &picture));
    CL_MUST(clEnqueueNDRangeKernel(queue, e->passes[pass], 1, NULL, &all_items, &items, 0, NULL, NULL));
}

static void queue_filter(const VkfftEntry *e, size_t from, size_t to) {
    queue_pass(e, CONVERT, e->pixels[from].device);
    queue_vkfft(e->plan, queue, false);
    queue_pass(e, MASK, NULL);
    queue_vkfft(e->plan, queue, true);
    queue_pass(e, FIND_PEAK, NULL);
    queue_pass(e, STRETCH, e->results[to].device);
}

static void queue_upload(const VkfftEntry *e, size_t i) {
    CL_MUST(clEnqueueWriteBuffer(queue, e->pixels[i].device, CL_FALSE, 0, e->base.bytes, e->base.pixels[i], 0,
                                 NULL, NULL));
}

static void download(const VkfftEntry *e, size_t i) {
    CL_MUST(clEnqueueReadBuffer(queue, e->results[i].device, CL_TRUE, 0, e->base.bytes, e->base.results[i], 0,
                                NULL, NULL));
}

static void run_from_host(Entry *entry, size_t from, size_t to) {
    const VkfftEntry *e = (VkfftEntry *)entry;
    queue_upload(e, from);
    queue_filter(e, from, to);
    download(e, to);
}

static void run_resident(Entry *entry, size_t from, size_t to) {
    queue_filter((VkfftEntry *)entry, from, to);
    CL_MUST(clFinish(queue));
}

static void send_pixels(Entry *entry) {
    for (size_t i = 0; i < entry->count; i++)
        queue_upload((VkfftEntry *)entry, i);
}

static void fetch_results(Entry *entry) {
    for (size_t i = 0; i < entry->count; i++)
        download((VkfftEntry *)entry, i);
}

const GpuFilter vkfft_filter = {sizeof(VkfftEntry), open_device, prepare,       destroy, run_from_host,
                                run_resident,       send_pixels, fetch_results, NULL};
