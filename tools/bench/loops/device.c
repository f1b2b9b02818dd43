/* Histograms on `gpu`, beside the ways to write one in OpenCL C. Keys and bins stay on the device. */
#include "opencl/device.h"
#include "keys.h"

#include <stdio.h>
#include <sys/mman.h>

enum { GLOBAL_ATOMICS, LOCAL_ATOMICS, OWN_COPIES, CERIA, ENTRANTS };
enum { GROUP_ITEMS = 256, GROUPS_PER_UNIT = 8, CPU_SHRINK = 32 };

static const char source[] =
    "__kernel void global_atomics(__global const KEY *keys, __global uint *bins, ulong count) {\n"
    "    if (get_global_id(0) < count) atomic_inc(&bins[keys[get_global_id(0)]]);\n"
    "}\n"
    "#if BINS == 256\n"
    "#define COUNT_4(word) for (int k = 0; k < 32; k += 8) atomic_inc(&own[word >> k & 255])\n"
    "__kernel void local_atomics(__global const uint4 *keys, __global uint *bins, ulong count) {\n"
    "    __local uint own[BINS];\n"
    "    own[get_local_id(0)] = 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (size_t i = get_global_id(0); i < count / 16; i += get_global_size(0)) {\n"
    "        uint4 four = keys[i];\n"
    "        COUNT_4(four.x); COUNT_4(four.y); COUNT_4(four.z); COUNT_4(four.w);\n"
    "    }\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    atomic_add(&bins[get_local_id(0)], own[get_local_id(0)]);\n"
    "}\n"
    "__kernel void own_copies(__global const uchar *keys, __global uint *bins, ulong count) {\n"
    "    uint own[BINS] = {0};\n"
    "    size_t end = count * (get_global_id(0) + 1) / get_global_size(0);\n"
    "    for (size_t i = count * get_global_id(0) / get_global_size(0); i < end; i++) own[keys[i]]++;\n"
    "    for (int i = 0; i < BINS; i++) atomic_add(&bins[i], own[i]);\n"
    "}\n"
    "#endif\n";

typedef struct Raw {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    bool is_cpu;
} Raw;

typedef struct Counter {
    Counts counts;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem bins;
    size_t items, group_items;
} Counter;

static void count_by_hand(void *state) {
    Counter *counter = state;
    CL_MUST(clEnqueueNDRangeKernel(counter->queue, counter->kernel, 1, NULL, &counter->items,
                                   &counter->group_items, 0, NULL, NULL));
    CL_MUST(clFinish(counter->queue));
    counter->counts.runs++;
}

static void check_by_hand(void *state) {
    Counter *counter = state;
    CL_MUST(clEnqueueReadBuffer(counter->queue, counter->bins, CL_TRUE, 0,
                                counter->counts.keys->bins * sizeof(uint32_t), counter->counts.bins, 0, NULL,
                                NULL));
    check_counts(state);
}

static void check_kept(void *state) {
    Counts *counts = state;
    must_succeed(counts->tm, ce_acquire(counts->tm, counts->bins, CE_READ));
    check_counts(state);
    must_succeed(counts->tm, ce_release(counts->tm, counts->bins));
}

static cl_mem upload(const Raw *raw, void *bytes, size_t count) {
    cl_int error = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(raw->context, CL_MEM_COPY_HOST_PTR, count, bytes, &error);
    cl_must(error, "clCreateBuffer");
    return buffer;
}

static void prepare_by_hand(Counter *counter, int form, const Raw *raw, cl_program program, cl_mem keys) {
    static const char *const names[] = {"global_atomics", "local_atomics", "own_copies"};
    cl_uint units = 0;
    CL_MUST(clGetDeviceInfo(raw->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    cl_ulong count = counter->counts.keys->count;
    size_t groups =
        form == GLOBAL_ATOMICS ? (count + GROUP_ITEMS - 1) / GROUP_ITEMS : (size_t)units * GROUPS_PER_UNIT;
    counter->queue = raw->queue;
    counter->kernel = create_kernel(program, names[form]);
    counter->bins = upload(raw, counter->counts.bins, counter->counts.keys->bins * sizeof(uint32_t));
    counter->group_items = form == OWN_COPIES ? 1 : GROUP_ITEMS;
    counter->items = groups * counter->group_items;
    CL_MUST(clSetKernelArg(counter->kernel, 0, sizeof(cl_mem), &keys));
    CL_MUST(clSetKernelArg(counter->kernel, 1, sizeof(cl_mem), &counter->bins));
    CL_MUST(clSetKernelArg(counter->kernel, 2, sizeof count, &count));
}

static void race_on_device(const Bench *bench, TaskManager *tm, const Raw *raw, size_t count, size_t bins) {
    Keys keys = create_keys(count / bench->shrink / (raw->is_cpu ? CPU_SHRINK : 1) / 16 * 16, bins);
    char macros[64];
    snprintf(macros, sizeof macros, "#define BINS %zu\n#define KEY %s\n", bins,
             keys.key_bytes == 1 ? "uchar" : "uint");
    cl_program program = build_program(raw->context, raw->device, (const char *[]){macros, source}, 2);
    cl_mem raw_keys = upload(raw, keys.first, keys.count * keys.key_bytes);
    Counter counters[ENTRANTS];
    Entrant entrants[ENTRANTS] = {{0}};
    for (int i = 0; i < ENTRANTS; i++) {
        counters[i] = (Counter){.counts = {&keys, tm, allocate(bins, sizeof(uint32_t)), 0}};
        /* A copy for each item is for CPUs alone, and needs few bins, as local memory does. */
        if (i == GLOBAL_ATOMICS ||
            (bins == FEW_BINS && (i == LOCAL_ATOMICS || (i == OWN_COPIES && raw->is_cpu)))) {
            prepare_by_hand(&counters[i], i, raw, program, raw_keys);
            entrants[i] = (Entrant){count_by_hand, &counters[i], .end_turn = check_by_hand};
        }
    }
    entrants[CERIA] = (Entrant){count_by_reduction, &counters[CERIA], .end_turn = check_kept};
    must_succeed(tm, ce_keep(tm, keys.first, keys.count * keys.key_bytes));
    must_succeed(tm, ce_keep(tm, counters[CERIA].counts.bins, bins * sizeof(uint32_t)));
    race_entrants(entrants, ENTRANTS, bench->rounds);
    print_histogram_row(&keys, entrants, ENTRANTS);
    must_succeed(tm, ce_unkeep(tm, counters[CERIA].counts.bins));
    must_succeed(tm, ce_unkeep(tm, keys.first));
    for (Counter *counter = counters; counter < counters + ENTRANTS; counter++) {
        if (counter->kernel) {
            CL_MUST(clReleaseKernel(counter->kernel));
            CL_MUST(clReleaseMemObject(counter->bins));
        }
        munmap(counter->counts.bins, bins * sizeof(uint32_t));
    }
    CL_MUST(clReleaseMemObject(raw_keys));
    CL_MUST(clReleaseProgram(program));
    free_keys(&keys);
}

void case_device(const Bench *bench) {
    TaskManager *tm = open_backend("gpu", 0);
    Raw raw = {find_device(ce_get_info(tm).device), .is_cpu = ce_get_info(tm).device_is_cpu};
    require(raw.device, "OpenCL does not list the device of the gpu backend");
    raw.context = create_context(raw.device);
    raw.queue = create_queue(raw.context, raw.device);
    printf("Device: %s\n", ce_get_info(tm).device);
    print_heading("Histograms on gpu, ms",
                  (const char *const[]){"global atomics", "local atomics", "own copies", "Ceria", NULL});
    race_on_device(bench, tm, &raw, 1 << 28, FEW_BINS);
    race_on_device(bench, tm, &raw, 1 << 26, MANY_BINS);
    CL_MUST(clReleaseCommandQueue(raw.queue));
    CL_MUST(clReleaseContext(raw.context));
    must_succeed(NULL, ce_close(tm));
}
