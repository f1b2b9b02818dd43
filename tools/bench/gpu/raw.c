#include "raw.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP_ITEMS = 256 };

const char raw_source[] =
    "kernel void do_nothing(void) {}\n"
    "kernel void step_word(global uint *words, uint factor, uint steps, uint first) {\n"
    "    size_t i = first + get_global_id(0);\n"
    "    words[i] = words[i] * factor + 1;\n"
    "}\n"
    "kernel void step_quad(global uint4 *quads, uint factor, uint steps, uint first) {\n"
    "    size_t i = first / 4 + get_global_id(0);\n"
    "    quads[i] = quads[i] * factor + 1;\n"
    "}\n"
    "kernel void step_many(global uint *words, uint factor, uint steps, uint first) {\n"
    "    uint word = words[first + get_global_id(0)];\n"
    "    for (uint i = 0; i < steps; i++)\n"
    "        word = word * factor + 1;\n"
    "    words[first + get_global_id(0)] = word;\n"
    "}\n";

Raw open_raw(const char *device_name) {
    cl_device_id device = find_device(device_name);
    if (!device)
        errx(EXIT_FAILURE, "no OpenCL device is called %s", device_name);
    cl_device_type type = 0;
    CL_MUST(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    Raw raw = {.is_cpu = type & CL_DEVICE_TYPE_CPU, .context = create_context(device)};
    for (size_t i = 0; i < RAW_QUEUES; i++)
        raw.queues[i] = create_queue(raw.context, device);
    raw.program = build_program(raw.context, device, (const char *[]){raw_source}, 1);
    raw.do_nothing = create_kernel(raw.program, "do_nothing");
    raw.step_word = create_kernel(raw.program, "step_word");
    raw.step_quad = create_kernel(raw.program, "step_quad");
    raw.step_many = create_kernel(raw.program, "step_many");
    return raw;
}

void close_raw(Raw *raw) {
    clReleaseKernel(raw->do_nothing);
    clReleaseKernel(raw->step_word);
    clReleaseKernel(raw->step_quad);
    clReleaseKernel(raw->step_many);
    clReleaseProgram(raw->program);
    for (size_t i = 0; i < RAW_QUEUES; i++)
        clReleaseCommandQueue(raw->queues[i]);
    clReleaseContext(raw->context);
}

static cl_mem create_buffer(const Raw *raw, cl_mem_flags flags, size_t bytes) {
    cl_int error = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(raw->context, CL_MEM_READ_WRITE | flags, bytes, NULL, &error);
    cl_must(error, "clCreateBuffer");
    return buffer;
}

RawWords create_raw_words(const Raw *raw, size_t count, Memory memory) {
    RawWords words = {.raw = raw, .buffer = create_buffer(raw, 0, count * WORD), .count = count};
    if (memory & MALLOCED) {
        words.host = malloc(count * WORD);
    } else {
        words.pinned = create_buffer(raw, CL_MEM_ALLOC_HOST_PTR, count * WORD);
        words.host = clEnqueueMapBuffer(raw->queues[0], words.pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        count * WORD, 0, NULL, NULL, NULL);
    }
    if (!words.host)
        errx(EXIT_FAILURE, "no host memory for %zu words", count);
    number_words(words.host, count);
    upload_raw(&words, raw->queues[0]);
    finish_raw(raw);
    return words;
}

void check_and_free_raw_words(RawWords *words) {
    cl_command_queue queue = words->raw->queues[0];
    download_raw(words, queue);
    finish_raw(words->raw);
    check_words("raw OpenCL", words->host, words->count, words->steps);
    if (words->pinned) {
        CL_MUST(clEnqueueUnmapMemObject(queue, words->pinned, words->host, 0, NULL, NULL));
        finish_raw(words->raw);
        clReleaseMemObject(words->pinned);
    } else {
        free(words->host);
    }
    clReleaseMemObject(words->buffer);
}

void set_raw_arguments(cl_kernel kernel, cl_mem buffer, uint32_t steps) {
    CL_MUST(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CL_MUST(clSetKernelArg(kernel, 1, WORD, &(uint32_t){STEP_FACTOR}));
    CL_MUST(clSetKernelArg(kernel, 2, WORD, &steps));
    set_raw_first_word(kernel, 0);
}

void set_raw_first_word(cl_kernel kernel, size_t first) {
    CL_MUST(clSetKernelArg(kernel, 3, WORD, &(uint32_t){(uint32_t)first}));
}

void launch_raw(cl_command_queue queue, cl_kernel kernel, size_t items) {
    size_t group = items < GROUP_ITEMS ? items : GROUP_ITEMS;
    CL_MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
}

void upload_raw(const RawWords *words, cl_command_queue queue) {
    CL_MUST(clEnqueueWriteBuffer(queue, words->buffer, CL_FALSE, 0, words->count * WORD, words->host, 0, NULL,
                                 NULL));
}

void download_raw(const RawWords *words, cl_command_queue queue) {
    CL_MUST(clEnqueueReadBuffer(queue, words->buffer, CL_FALSE, 0, words->count * WORD, words->host, 0, NULL,
                                NULL));
}

void finish_raw(const Raw *raw) {
    CL_MUST(clFinish(raw->queues[0]));
}
