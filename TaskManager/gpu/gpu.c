/* The gpu backend: one OpenCL device, and no SPEs. */
#include "gpu/gpu.h"

#include "gpu/program.h"

#include <ceria/detail/gpu_words.h>
#include <stdlib.h>

/* A driver may take a little of the local memory, and aligns the rest. */
enum { LOCAL_BYTES_FOR_DRIVER = 128, MAX_AXES = 16 };

static ce_status read_limits(struct gpu *gpu) {
    cl_ulong memory = 0, storage = 0, local = 0;
    size_t items[MAX_AXES] = {0};
    const struct {
        cl_device_info what;
        size_t bytes;
        void *value;
    } questions[] = {
        {CL_DEVICE_NAME, sizeof gpu->name, gpu->name},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof storage, &storage},
        {CL_DEVICE_LOCAL_MEM_SIZE, sizeof local, &local},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t), &gpu->device.max_group_items},
        {CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items},
        {CL_DEVICE_MAX_PARAMETER_SIZE, sizeof(size_t), &gpu->max_argument_bytes},
    };
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; i < sizeof questions / sizeof *questions && error == CL_SUCCESS; i++)
        error = clGetDeviceInfo(gpu->id, questions[i].what, questions[i].bytes, questions[i].value, NULL);
    gpu->device.name = gpu->name;
    /* The driver needs some, and may tell of a shortage only when a command uses the storage. */
    gpu->device.memory_bytes = memory - memory / 8;
    gpu->device.max_storage_bytes = storage;
    gpu->device.max_local_bytes = local > LOCAL_BYTES_FOR_DRIVER ? local - LOCAL_BYTES_FOR_DRIVER : 0;
    if (items[0] < gpu->device.max_group_items)
        gpu->device.max_group_items = items[0];
    for (int axis = 0; axis < 3; axis++)
        gpu->max_items_by_axis[axis] = items[axis];
    return gpu_check(error, "clGetDeviceInfo");
}

static ce_status connect_to_device(struct gpu *gpu) {
    cl_int error = CL_SUCCESS;
    gpu->context = clCreateContext(NULL, 1, &gpu->id, NULL, NULL, &error);
    if (error != CL_SUCCESS)
        return gpu_check(error, "clCreateContext");
    gpu->queue = clCreateCommandQueue(gpu->context, gpu->id, 0, &error);
    if (error != CL_SUCCESS)
        return gpu_check(error, "clCreateCommandQueue");
    int64_t success[CE_OUTCOME_WORDS_] = {0};
    gpu->outcome = clCreateBuffer(gpu->context, CL_MEM_COPY_HOST_PTR, sizeof success, success, &error);
    return gpu_check(error, "clCreateBuffer");
}

static ce_status gpu_open(struct machine *machine, const ce_options *options) {
    struct gpu *gpu = calloc(1, sizeof *gpu);
    machine->state = gpu;
    if (!gpu)
        return error_no_memory();
    ce_status status = gpu_choose(options->device, &gpu->id);
    if (status == CE_OK)
        status = read_limits(gpu);
    if (status == CE_OK)
        status = connect_to_device(gpu);
    if (status != CE_OK)
        return error_set(status, "the gpu backend cannot start: %s", ce_error(NULL));
    gpu_offer_memory(&gpu->device);
    gpu->device.run = gpu_run;
    machine->devices[machine->gpus++] = &gpu->device;
    return CE_OK;
}

static void gpu_close(struct machine *machine) {
    struct gpu *gpu = machine->state;
    if (!gpu)
        return;
    if (gpu->queue) {
        clFinish(gpu->queue);
        clReleaseCommandQueue(gpu->queue);
    }
    program_release_all(gpu);
    if (gpu->outcome)
        clReleaseMemObject(gpu->outcome);
    if (gpu->context)
        clReleaseContext(gpu->context);
    free(gpu);
}

const struct backend gpu_backend = {.open = gpu_open, .close = gpu_close};
