#include "vkfft_plan.h"

#include <err.h>

#define VKFFT_BACKEND 3 /* OpenCL */
#include <vkFFT.h>

/* The application keeps the addresses of the other members. */
struct VkfftPlan {
    VkFFTApplication application;
    cl_device_id device;
    cl_context context;
    cl_mem matrix;
    uint64_t bytes;
};

static void check(VkFFTResult result) {
    if (result != VKFFT_SUCCESS)
        errx(EXIT_FAILURE, "VkFFT: error %d", (int)result);
}

VkfftPlan *create_vkfft_plan(cl_device_id device, cl_context context, cl_mem matrix, size_t side) {
    VkfftPlan *plan = malloc(sizeof *plan);
    if (!plan)
        err(EXIT_FAILURE, "VkFFT");
    *plan = (VkfftPlan){
        .device = device, .context = context, .matrix = matrix, .bytes = side * (side + 2) * sizeof(float)};
    VkFFTConfiguration configuration = {.FFTdim = 2,
                                        .size = {side, side, 1},
                                        .performR2C = 1,
                                        .device = &plan->device,
                                        .context = &plan->context,
                                        .buffer = &plan->matrix,
                                        .bufferSize = &plan->bytes};
    check(initializeVkFFT(&plan->application, configuration));
    return plan;
}

void queue_vkfft(VkfftPlan *plan, cl_command_queue queue, bool is_inverse) {
    check(VkFFTAppend(&plan->application, is_inverse ? 1 : -1, &(VkFFTLaunchParams){.commandQueue = &queue}));
}

void destroy_vkfft_plan(VkfftPlan *plan) {
    deleteVkFFT(&plan->application);
    free(plan);
}
