/* OpenCL by hand, for the baselines. Every call exits with a message if it fails. */
#ifndef BENCH_GPU_RAW_H
#define BENCH_GPU_RAW_H

#include "opencl/device.h"
#include "words.h"

enum { RAW_QUEUES = 3 };

typedef struct Raw {
    bool is_cpu;
    cl_context context;
    cl_command_queue queues[RAW_QUEUES];
    cl_program program;
    cl_kernel do_nothing, step_word, step_quad, step_many;
} Raw;

/* The kernels above. All but the first take the words, the factor, the number of steps and a first word. */
extern const char raw_source[];

Raw open_raw(const char *device_name);
void close_raw(Raw *raw);

/* Words on the device, and their twins on the host. */
typedef struct RawWords {
    const Raw *raw;
    cl_mem buffer, pinned;
    uint32_t *host;
    size_t count;
    uint64_t steps;
} RawWords;

/* The host's side is pinned unless `memory` has MALLOCED. */
RawWords create_raw_words(const Raw *raw, size_t count, Memory memory);
void check_and_free_raw_words(RawWords *words);

void set_raw_arguments(cl_kernel kernel, cl_mem buffer, uint32_t steps);
void set_raw_first_word(cl_kernel kernel, size_t first);
void launch_raw(cl_command_queue queue, cl_kernel kernel, size_t items);

/* These do not wait. */
void upload_raw(const RawWords *words, cl_command_queue queue);
void download_raw(const RawWords *words, cl_command_queue queue);

void finish_raw(const Raw *raw);

#endif
