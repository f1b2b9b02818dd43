/* The filter on cuFFT: real-to-complex plans made beforehand, with four passes around them. None normalises,
 * since the stretch cancels any factor, and the mask only writes, inside the stop band. */
#include <ceria/ceria.h>
extern "C" {
#include "gpu_filter.h"
}

#include <cufft.h>
#include <err.h>
#include <stdlib.h>

enum { BLOCK = 256, WARP = 32, PEAK_BLOCKS = 2048 };

struct CufftEntry {
    Entry base;
    cudaStream_t queue;
    cufftHandle forward, inverse;
    uchar4 *pixels[MOST_RUNS_A_TURN], *results[MOST_RUNS_A_TURN];
    float4 *reals;
    float2 *spectrum;
    unsigned *peak;
    int radius_squared, stop_columns;
};

static void check(cudaError_t error) {
    if (error != cudaSuccess)
        errx(EXIT_FAILURE, "CUDA: %s", cudaGetErrorString(error));
}

static void check(cufftResult result) {
    if (result != CUFFT_SUCCESS)
        errx(EXIT_FAILURE, "cuFFT: error %d", (int)result);
}

static __global__ void convert(const uchar4 *pixels, float4 *reals, unsigned *peak) {
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    uchar4 run = pixels[i];
    reals[i] = make_float4(run.x, run.y, run.z, run.w);
    if (i == 0)
        *peak = 0;
}

static __global__ void mask(float2 *spectrum, int side, int radius_squared, int stop_columns) {
    int y = blockIdx.x, v = min(y, side - y);
    for (int u = threadIdx.x; u < stop_columns && u * u + v * v < radius_squared; u += BLOCK)
        spectrum[y * (side / 2 + 1) + u] = make_float2(0, 0);
}

static __global__ void find_peak(const float4 *reals, unsigned runs, unsigned *peak) {
    __shared__ float warp_peaks[BLOCK / WARP];
    float largest = 0;
#pragma unroll 4
    for (unsigned i = blockIdx.x * BLOCK + threadIdx.x; i < runs; i += gridDim.x * BLOCK) {
        float4 z = reals[i];
        largest = fmaxf(largest, fmaxf(fmaxf(fabsf(z.x), fabsf(z.y)), fmaxf(fabsf(z.z), fabsf(z.w))));
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, distance));
    if (threadIdx.x % WARP == 0)
        warp_peaks[threadIdx.x / WARP] = largest;
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    for (float warp_peak : warp_peaks)
        largest = fmaxf(largest, warp_peak);
    atomicMax(peak, __float_as_uint(largest));
}

static __global__ void stretch(const float4 *reals, const unsigned *peak, float flat_limit, uchar4 *result) {
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    float4 z = reals[i];
    float largest = __uint_as_float(*peak), gain = largest < flat_limit ? 0 : UINT8_MAX / largest;
    result[i] = make_uchar4(fabsf(z.x) * gain + 0.5f, fabsf(z.y) * gain + 0.5f, fabsf(z.z) * gain + 0.5f,
                            fabsf(z.w) * gain + 0.5f);
}

static const char *open_device(const char *) {
    static cudaDeviceProp properties;
    return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? properties.name : NULL;
}

static void prepare(Entry *entry) {
    CufftEntry *e = (CufftEntry *)entry;
    size_t side = entry->scene->format.width;
    StopBand band = stop_band(side, side, entry->scene->cutoff);
    e->radius_squared = (int)band.radius_squared;
    e->stop_columns = (int)count_stop_band_columns(band, side);
    check(cudaStreamCreateWithFlags(&e->queue, cudaStreamNonBlocking));
    check(cufftPlan2d(&e->forward, (int)side, (int)side, CUFFT_R2C));
    check(cufftPlan2d(&e->inverse, (int)side, (int)side, CUFFT_C2R));
    check(cufftSetStream(e->forward, e->queue));
    check(cufftSetStream(e->inverse, e->queue));
    check(cudaMalloc(&e->reals, entry->bytes * sizeof(float)));
    check(cudaMalloc(&e->spectrum, side * (side / 2 + 1) * sizeof(float2)));
    check(cudaMalloc(&e->peak, sizeof *e->peak));
    for (size_t i = 0; i < entry->count; i++) {
        check(cudaMallocHost(&entry->pixels[i], entry->bytes));
        check(cudaMallocHost(&entry->results[i], entry->bytes));
        check(cudaMalloc(&e->pixels[i], entry->bytes));
        check(cudaMalloc(&e->results[i], entry->bytes));
    }
}

static void destroy(Entry *entry) {
    CufftEntry *e = (CufftEntry *)entry;
    for (size_t i = 0; i < entry->count; i++) {
        check(cudaFreeHost(entry->pixels[i]));
        check(cudaFreeHost(entry->results[i]));
        check(cudaFree(e->pixels[i]));
        check(cudaFree(e->results[i]));
    }
    check(cudaFree(e->reals));
    check(cudaFree(e->spectrum));
    check(cudaFree(e->peak));
    check(cufftDestroy(e->forward));
    check(cufftDestroy(e->inverse));
    check(cudaStreamDestroy(e->queue));
}

static void queue_filter(CufftEntry *e, size_t from, size_t to) {
    int side = (int)e->base.scene->format.width;
    unsigned runs = (unsigned)(e->base.bytes / sizeof(uchar4)), blocks = runs / BLOCK;
    float flat_limit = (float)(FLAT_SHARE * UINT8_MAX * (double)e->base.bytes);
    convert<<<blocks, BLOCK, 0, e->queue>>>(e->pixels[from], e->reals, e->peak);
    check(cufftExecR2C(e->forward, (float *)e->reals, e->spectrum));
    mask<<<side, BLOCK, 0, e->queue>>>(e->spectrum, side, e->radius_squared, e->stop_columns);
    check(cufftExecC2R(e->inverse, e->spectrum, (float *)e->reals));
    find_peak<<<min(blocks / 4, (unsigned)PEAK_BLOCKS), BLOCK, 0, e->queue>>>(e->reals, runs, e->peak);
    stretch<<<blocks, BLOCK, 0, e->queue>>>(e->reals, e->peak, flat_limit, e->results[to]);
    check(cudaGetLastError());
}

static void queue_upload(CufftEntry *e, size_t i) {
    check(cudaMemcpyAsync(e->pixels[i], e->base.pixels[i], e->base.bytes, cudaMemcpyHostToDevice, e->queue));
}

static void queue_download(CufftEntry *e, size_t i) {
    check(
        cudaMemcpyAsync(e->base.results[i], e->results[i], e->base.bytes, cudaMemcpyDeviceToHost, e->queue));
}

static void run_from_host(Entry *entry, size_t from, size_t to) {
    CufftEntry *e = (CufftEntry *)entry;
    queue_upload(e, from);
    queue_filter(e, from, to);
    queue_download(e, to);
    check(cudaStreamSynchronize(e->queue));
}

static void run_resident(Entry *entry, size_t from, size_t to) {
    CufftEntry *e = (CufftEntry *)entry;
    queue_filter(e, from, to);
    check(cudaStreamSynchronize(e->queue));
}

static void send_pixels(Entry *entry) {
    for (size_t i = 0; i < entry->count; i++)
        queue_upload((CufftEntry *)entry, i);
}

static void fetch_results(Entry *entry) {
    CufftEntry *e = (CufftEntry *)entry;
    for (size_t i = 0; i < entry->count; i++)
        queue_download(e, i);
    check(cudaStreamSynchronize(e->queue));
}

const GpuFilter cufft_filter = {sizeof(CufftEntry), open_device, prepare,       destroy, run_from_host,
                                run_resident,       send_pixels, fetch_results, NULL};
