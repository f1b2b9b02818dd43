/* The example's step in a hand-written OpenCL host loop: one launch a step, and one read at the end. */
#include "contest.h"
#include "opencl/device.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

/* The kernel's arguments. */
enum { STARTS, SOURCES, WEIGHTS, CELLS, SPIKES, BEFORE, AFTER, BUFFERS, LINKS = BUFFERS, STEP };

__asm__(".pushsection .rodata\n"
        "neuron_source:\n"
        ".incbin \"example/neuron/model.h\"\n"
        ".incbin \"tools/bench/neuron/step.cl\"\n"
        ".byte 0\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const char neuron_source[];

/* Stands for the start of model.h, up to where it has included <ceria/task.h>. */
static const char end_of_includes[] = "CE_TASK_HEADER;",
                  prelude[] = "#if 1\n#define CE_GLOBAL global\n#define ce_gather(s, pointer) (*(pointer))\n"
                              "typedef uchar uint8_t; typedef int int32_t; typedef uint uint32_t;\n"
                              "typedef long int64_t; typedef void SchedTask;\n";

typedef struct Loop {
    size_t items, steps;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernels[2]; /* for even and odd steps */
    cl_mem buffers[BUFFERS];
} Loop;

static void upload(const Loop *loop, int buffer, const void *data, size_t bytes) {
    CL_MUST(clEnqueueWriteBuffer(loop->queue, loop->buffers[buffer], CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

static void create_buffers(Loop *loop, const Network *network) {
    const size_t sizes[BUFFERS] = {bytes_of(network, network->starts),
                                   bytes_of(network, network->sources),
                                   bytes_of(network, network->weights),
                                   bytes_of(network, network->cells),
                                   MOST_STEPS * sizeof(uint32_t),
                                   loop->items,
                                   loop->items};
    for (int i = 0; i < BUFFERS; i++) {
        cl_int error = CL_SUCCESS;
        loop->buffers[i] = clCreateBuffer(loop->context, CL_MEM_READ_WRITE, sizes[i], NULL, &error);
        cl_must(error, "clCreateBuffer");
    }
    upload(loop, STARTS, network->starts.data, sizes[STARTS]);
    upload(loop, SOURCES, network->sources.data, sizes[SOURCES]);
}

static cl_kernel step_kernel(const Loop *loop, cl_ulong links, bool is_odd) {
    cl_kernel kernel = create_kernel(loop->program, "step_blocks");
    for (cl_uint i = 0; i < BUFFERS; i++)
        CL_MUST(clSetKernelArg(kernel, i, sizeof(cl_mem),
                               &loop->buffers[is_odd && i >= BEFORE ? BEFORE + AFTER - i : i]));
    CL_MUST(clSetKernelArg(kernel, LINKS, sizeof links, &links));
    return kernel;
}

static void *open_loop(Contest *contest) {
    static Loop loop;
    const Network *network = &contest->network;
    cl_device_id device = find_device(ce_get_info(network->tm).device);
    if (!device)
        errx(EXIT_FAILURE, "Ceria's OpenCL device is not to be found");
    loop = (Loop){.items = padded_count(network), .context = create_context(device)};
    loop.queue = create_queue(loop.context, device);
    const char *texts[] = {prelude, strstr(neuron_source, end_of_includes) + strlen(end_of_includes)};
    loop.program = build_program(loop.context, device, texts, 2);
    create_buffers(&loop, network);
    for (int i = 0; i < 2; i++)
        loop.kernels[i] = step_kernel(&loop, network->weights.bytes / sizeof(float), i);
    return &loop;
}

static void restart(void *self, const Contest *contest) {
    Loop *loop = self;
    const Network *network = &contest->network;
    upload(loop, WEIGHTS, contest->start.weights, bytes_of(network, network->weights));
    upload(loop, CELLS, contest->start.cells, bytes_of(network, network->cells));
    upload(loop, BEFORE, contest->start.outputs, loop->items);
    loop->steps = 0;
}

static void run(void *self, size_t steps, uint32_t *spikes) {
    Loop *loop = self;
    size_t bytes = steps * sizeof *spikes;
    CL_MUST(clEnqueueFillBuffer(loop->queue, loop->buffers[SPIKES], &(cl_uint){0}, sizeof(cl_uint), 0, bytes,
                                0, NULL, NULL));
    for (cl_uint step = 0; step < steps; step++) {
        cl_kernel kernel = loop->kernels[loop->steps++ % 2];
        CL_MUST(clSetKernelArg(kernel, STEP, sizeof step, &step));
        CL_MUST(clEnqueueNDRangeKernel(loop->queue, kernel, 1, NULL, &loop->items, &(size_t){BLOCK}, 0, NULL,
                                       NULL));
    }
    CL_MUST(
        clEnqueueReadBuffer(loop->queue, loop->buffers[SPIKES], CL_TRUE, 0, bytes, spikes, 0, NULL, NULL));
}

static void close_loop(void *self) {
    Loop *loop = self;
    for (int i = 0; i < BUFFERS; i++)
        clReleaseMemObject(loop->buffers[i]);
    for (int i = 0; i < 2; i++)
        clReleaseKernel(loop->kernels[i]);
    clReleaseProgram(loop->program);
    clReleaseCommandQueue(loop->queue);
    clReleaseContext(loop->context);
}

const Stepper opencl_stepper = {open_loop, restart, run, close_loop};
