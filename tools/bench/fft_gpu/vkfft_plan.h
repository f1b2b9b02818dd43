/* VkFFT's square real transform, in place. It has a file to itself, since the library is one huge header. */
#ifndef BENCH_FFT_GPU_VKFFT_PLAN_H
#define BENCH_FFT_GPU_VKFFT_PLAN_H

#include <CL/cl.h>
#include <stdbool.h>

typedef struct VkfftPlan VkfftPlan;

/* `matrix` has `side` rows of side + 2 floats. */
VkfftPlan *create_vkfft_plan(cl_device_id device, cl_context context, cl_mem matrix, size_t side);
void queue_vkfft(VkfftPlan *plan, cl_command_queue queue, bool is_inverse);
void destroy_vkfft_plan(VkfftPlan *plan);

#endif
