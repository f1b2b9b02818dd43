#include "gpu/program.h"

#include "gpu/source.h"
#include "os/clock.h"

#include <stdlib.h>
#include <string.h>

static void write_arguments(FILE *text, const struct variant *variant) {
    int storages = variant->is_packed ? 1 : variant->counts[INPUTS] + variant->counts[OUTPUTS];
    /* The pointer's type is what aligns local memory. */
    fprintf(text, "#define CE_FURTHER_ARGUMENTS_ %s",
            variant->has_local ? ", __local float16 *ce_local" : "");
    for (int i = 0; i < storages; i++)
        fprintf(text, ", __global char *ce_storage_%d", i);
    fprintf(text, "\n#define CE_TAKE_ARGUMENTS_(frame) frame.local_memory = %s",
            variant->has_local ? "ce_local" : "0");
    for (int i = 0; i < storages; i++)
        fprintf(text, "; frame.storage[%d] = ce_storage_%d", i, i);
    fputc('\n', text);
}

static void write_constants(FILE *text, const struct gpu *gpu, const struct variant *variant) {
    int entries = variant->counts[INPUTS] + variant->counts[OUTPUTS];
    const struct {
        const char *name;
        int value;
    } constants[] = {
        {"GPU_CODE", 1},
        {"HAS_DOUBLE", gpu->has_fp64},
        {"GROUPED_", variant->is_grouped},
        {"SLICED_", variant->is_sliced},
        {"PACKED_", variant->is_packed},
        {"LANES_", variant->has_lanes},
        {"STRIDE_", variant->stride},
        {"AXES_", variant->axes},
        {"ITEMS_X_", variant->items[0]},
        {"ITEMS_Y_", variant->items[1]},
        {"ITEMS_Z_", variant->items[2]},
        {"WORD_COUNT_", CE_WORD_OF_ENTRY_(variant->params, variant->is_sliced, entries)},
    };
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        fprintf(text, "#define CE_%s %d\n", constants[i].name, constants[i].value);
    if (!variant->is_packed)
        fprintf(text, "#define CE_INPUTS_ %d\n#define CE_OUTPUTS_ %d\n#define CE_PARAMS_ %d\n",
                variant->counts[INPUTS], variant->counts[OUTPUTS], variant->params);
    fprintf(text, "#define CE_BODY_ %s\n", variant->definition->gpu.function);
}

/* Closes a memory stream over *string, which is NULL after a failure. */
static void finish_text(FILE *text, char **string) {
    bool has_failed = ferror(text);
    if (fclose(text) != 0 || has_failed) {
        free(*string);
        *string = NULL;
    }
}

/* For free(), or NULL if memory runs out. */
static char *source_of(const struct gpu *gpu, const struct variant *variant) {
    char *source = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&source, &length);
    if (!text)
        return NULL;
    write_constants(text, gpu, variant);
    write_arguments(text, variant);
    source_write(text, &variant->definition->gpu);
    finish_text(text, &source);
    return source;
}

static ce_status complain(const struct gpu *gpu, cl_program program, const char *source,
                          struct kernel *kernel) {
    size_t bytes = 0, length = 0;
    clGetProgramBuildInfo(program, gpu->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    FILE *text = log ? open_memstream(&kernel->complaint, &length) : NULL;
    if (text) {
        clGetProgramBuildInfo(program, gpu->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
        source_write_log(text, log, source);
        finish_text(text, &kernel->complaint);
    }
    free(log);
    return kernel->complaint ? CE_OK : error_no_memory();
}

/* Whether the kernel has the local memory that a failure passes through; `otherwise` if nobody says. */
static bool has_note(const struct gpu *gpu, cl_kernel kernel, bool otherwise) {
    cl_ulong bytes = 0;
    if (!kernel || clGetKernelWorkGroupInfo(kernel, gpu->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes,
                                            NULL) != CL_SUCCESS)
        return otherwise;
    return bytes >= CE_NOTE_INTS_ * sizeof(cl_int);
}

static ce_status create_kernel(const struct gpu *gpu, cl_program program, struct kernel *kernel) {
    cl_int error = CL_SUCCESS;
    kernel->handle = clCreateKernel(program, "ce_kernel_", &error);
    if (error != CL_SUCCESS)
        return gpu_check(error, "clCreateKernel");
    cl_kernel witness = clCreateKernel(program, "ce_witness_", NULL);
    kernel->may_fail = !has_note(gpu, witness, false) || has_note(gpu, kernel->handle, true);
    if (witness)
        clReleaseKernel(witness);
    error = clGetKernelWorkGroupInfo(kernel->handle, gpu->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t),
                                     &kernel->most_items, NULL);
    if (error != CL_SUCCESS)
        clReleaseKernel(kernel->handle);
    return gpu_check(error, "clGetKernelWorkGroupInfo");
}

static ce_status compile(const struct gpu *gpu, const char *source, struct kernel *kernel) {
    cl_int error = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(gpu->context, 1, &source, NULL, &error);
    if (error != CL_SUCCESS)
        return gpu_check(error, "clCreateProgramWithSource");

    /* Without -w, some drivers print their count of warnings. */
    error = clBuildProgram(program, 1, &gpu->id, "-cl-std=CL1.2 -w", NULL, NULL);
    ce_status status = error == CL_BUILD_PROGRAM_FAILURE ? complain(gpu, program, source, kernel)
                                                         : gpu_check(error, "clBuildProgram");
    if (error == CL_SUCCESS)
        status = create_kernel(gpu, program, kernel);
    clReleaseProgram(program);
    return status;
}

static ce_status add_kernel(struct gpu *gpu, const struct variant *variant) {
    struct kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return error_no_memory();
    *kernel = (struct kernel){.next = gpu->kernels, .variant = *variant};
    int64_t began_ns = clock_ns(), others_ns = other_threads_ns();
    char *source = source_of(gpu, variant);
    ce_status status = source ? compile(gpu, source, kernel) : error_no_memory();
    free(source);
    int64_t build_ns = clock_ns() - began_ns;
    gpu->device.build_ns += build_ns;
    gpu->device.lone_build_ns += build_ns - ce_least_(other_threads_ns() - others_ns, build_ns);
    if (status == CE_OK)
        gpu->kernels = kernel;
    else
        free(kernel);
    return status;
}

/* Moves the variant's kernel to the front of the list; false if there is none. */
static bool promote(struct gpu *gpu, const struct variant *variant) {
    for (struct kernel **link = &gpu->kernels; *link; link = &(*link)->next) {
        struct kernel *kernel = *link;
        if (memcmp(&kernel->variant, variant, sizeof *variant) == 0) {
            *link = kernel->next;
            kernel->next = gpu->kernels;
            gpu->kernels = kernel;
            return true;
        }
    }
    return false;
}

ce_status program_find(struct gpu *gpu, const struct variant *variant, const struct kernel **kernel) {
    ce_status status = promote(gpu, variant) ? CE_OK : add_kernel(gpu, variant);
    if (status != CE_OK)
        return status;
    if (gpu->kernels->complaint && strstr(gpu->kernels->complaint, "ce_double_needs_fp64"))
        return error_set(CE_ERR_BACKEND, "it uses double, and %s has no fp64: %s", gpu->name,
                         gpu->kernels->complaint);
    if (gpu->kernels->complaint)
        return error_set(CE_ERR_BACKEND, "it does not compile for %s: %s", gpu->name,
                         gpu->kernels->complaint);
    *kernel = gpu->kernels;
    return CE_OK;
}

void program_release_all(struct gpu *gpu) {
    while (gpu->kernels) {
        struct kernel *kernel = gpu->kernels;
        gpu->kernels = kernel->next;
        if (kernel->handle)
            clReleaseKernel(kernel->handle);
        free(kernel->complaint);
        free(kernel);
    }
}
