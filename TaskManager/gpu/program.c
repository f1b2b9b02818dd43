#include "gpu/program.h"

#include "device/exit.h"
#include "device/source/join.h"
#include "os/clock.h"

#include <stdlib.h>
#include <string.h>

/* A host may load new plug-ins for ever, so the kernels that have gone unused the longest make way. */
enum { MAX_KERNELS = 512 };

/* A kernel without guards has no sink, and may have no local memory. It never runs if it could use them, but
 * it gets stand-ins: with null pointers, the compiler could drop the very code that read_notes looks for. */
static void write_arguments(FILE *text, const struct kernel *kernel) {
    const struct variant *variant = &kernel->variant;
    int storages = variant->is_packed ? 1 : variant->counts[INPUTS] + variant->counts[OUTPUTS];
    /* The pointer's type is what aligns local memory. */
    fprintf(text, "#define CE_FURTHER_ARGUMENTS_ %s",
            kernel_takes_local(kernel) ? ", __local float16 *ce_local" : "");
    for (int i = 0; i < storages + (kernel->guards != CE_NO_GUARDS_); i++)
        fprintf(text, ", __global char *ce_storage_%d", i);
    fprintf(text, "\n#define CE_TAKE_ARGUMENTS_(frame) frame.local_memory = %s",
            kernel_takes_local(kernel) ? "ce_local" : "(__local void *)(size_t)ce_range.s7");
    for (int i = 0; i < storages + (kernel->guards != CE_NO_GUARDS_); i++)
        fprintf(text, "; frame.storage[%d] = ce_storage_%d", i, i);
    if (kernel->guards == CE_NO_GUARDS_)
        fprintf(text, "; frame.storage[%d] = (__global char *)ce_outcome", storages);
    fputc('\n', text);
}

static void write_constants(FILE *text, const struct gpu *gpu, const struct kernel *kernel) {
    const struct variant *variant = &kernel->variant;
    int entries = variant->counts[INPUTS] + variant->counts[OUTPUTS];
    const struct {
        const char *name;
        int value;
    } constants[] = {
        {"GPU_CODE", 1},
        {"HAS_DOUBLE", gpu->launcher.has_fp64},
        {"GROUPED_", variant->is_grouped},
        {"SLICE_WORDS_", variant->slice_words},
        {"PACKED_", variant->is_packed},
        {"SWEEP_", variant->sweep},
        {"TALLIES_", variant->tallies},
        {"WIDE_TALLIES_", variant->wide_tallies},
        {"HAS_LOCAL_", variant->has_local},
        {"GUARDS_", kernel->guards},
        {"INPUT_STRIDE_", variant->strides[INPUTS]},
        {"OUTPUT_STRIDE_", variant->strides[OUTPUTS]},
        {"AXES_", variant->axes},
        {"ITEMS_X_", variant->items[0]},
        {"ITEMS_Y_", variant->items[1]},
        {"ITEMS_Z_", variant->items[2]},
        {"WORD_COUNT_", CE_WORD_OF_ENTRY_(variant->params, variant->slice_words, entries)},
    };
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        fprintf(text, "#define CE_%s %d\n", constants[i].name, constants[i].value);
    if (!variant->is_packed)
        fprintf(text, "#define CE_INPUTS_ %d\n#define CE_OUTPUTS_ %d\n#define CE_PARAMS_ %d\n",
                variant->counts[INPUTS], variant->counts[OUTPUTS], variant->params);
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
static char *source_of(const struct gpu *gpu, const ce_definition *definition, const struct kernel *kernel) {
    char *source = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&source, &length);
    if (!text)
        return NULL;
    write_constants(text, gpu, kernel);
    write_arguments(text, kernel);
    fprintf(text, "#define CE_BODY_ %s\n", definition->gpu.function);
    source_write_barrier_check(text, &definition->gpu, kernel->variant.items);
    bool is_whole = gpu_write_source(text, &definition->gpu, kernel->variant.tallies);
    finish_text(text, &source);
    if (!is_whole)
        return free(source), NULL;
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

/* The local memory of the kernel's notes (see kernel.cl), in ints; `otherwise` if nobody says. */
static size_t note_ints(const struct gpu *gpu, cl_kernel kernel, size_t otherwise) {
    cl_ulong bytes = 0;
    if (!kernel || clGetKernelWorkGroupInfo(kernel, gpu->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes,
                                            NULL) != CL_SUCCESS)
        return otherwise;
    return bytes / sizeof(cl_int);
}

/* Finds out what the compiler could not rule out, and raises the guards to match. */
static void read_notes(const struct gpu *gpu, cl_program program, struct kernel *kernel) {
    cl_kernel witness = clCreateKernel(program, "ce_witness_", NULL);
    size_t ints =
        note_ints(gpu, witness, 0) < CE_NOTE_INTS_ ? SIZE_MAX : note_ints(gpu, kernel->handle, SIZE_MAX);
    if (witness)
        clReleaseKernel(witness);
    kernel->may_fail = ints >= CE_NOTE_INTS_;
    if (ints >= CE_LOCAL_NOTE_INTS_ && !kernel->variant.has_local)
        kernel->guards = CE_GUARD_LOCAL_;
    else if (ints >= CE_ENTRY_NOTE_INTS_ && kernel->guards == CE_NO_GUARDS_)
        kernel->guards = CE_GUARD_ENTRIES_;
}

static ce_status create_kernel(const struct gpu *gpu, cl_program program, struct kernel *kernel) {
    cl_int error = CL_SUCCESS;
    kernel->handle = clCreateKernel(program, "ce_kernel_", &error);
    if (error != CL_SUCCESS)
        return gpu_check(error, "clCreateKernel");
    read_notes(gpu, program, kernel);
    cl_ulong private_bytes = 0;
    error = clGetKernelWorkGroupInfo(kernel->handle, gpu->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t),
                                     &kernel->most_items, NULL);
    if (error == CL_SUCCESS)
        error = clGetKernelWorkGroupInfo(kernel->handle, gpu->id, CL_KERNEL_PRIVATE_MEM_SIZE,
                                         sizeof private_bytes, &private_bytes, NULL);
    kernel->private_bytes = private_bytes;
    return gpu_check(error, "clGetKernelWorkGroupInfo");
}

/* Without -w, some drivers print their count of warnings. */
#define OPTIONS "-cl-std=CL1.2 -w"
/* OpenCL lets a quotient of floats be 2.5 units off in the last place, so (int)(6.0F / 3) could be 1. */
#define ROUNDING_OPTIONS OPTIONS " -cl-fp32-correctly-rounded-divide-sqrt"

static ce_status compile(const struct gpu *gpu, const char *source, bool is_portable, struct kernel *kernel) {
    cl_device_fp_config floats = 0;
    cl_int error = clGetDeviceInfo(gpu->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
    if (error != CL_SUCCESS)
        return gpu_check(error, "clGetDeviceInfo");
    bool rounds_as_c = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) && is_portable;
    cl_program program = clCreateProgramWithSource(gpu->context, 1, &source, NULL, &error);
    if (error != CL_SUCCESS)
        return gpu_check(error, "clCreateProgramWithSource");

    error = clBuildProgram(program, 1, &gpu->id, rounds_as_c ? ROUNDING_OPTIONS : OPTIONS, NULL, NULL);
    ce_status status = error == CL_BUILD_PROGRAM_FAILURE ? complain(gpu, program, source, kernel)
                                                         : gpu_check(error, "clBuildProgram");
    if (error == CL_SUCCESS)
        status = create_kernel(gpu, program, kernel);
    clReleaseProgram(program);
    return status;
}

static void release_handle(struct kernel *kernel) {
    if (kernel->handle)
        clReleaseKernel(kernel->handle);
    kernel->handle = NULL;
}

/* A kernel that turns out to need more guards is compiled again, so that all others have none. */
static ce_status build(const struct gpu *gpu, const ce_definition *definition, struct kernel *kernel) {
    ce_status status = CE_OK;
    for (int compiled = -1; status == CE_OK && compiled != kernel->guards;) {
        compiled = kernel->guards;
        release_handle(kernel);
        char *source = source_of(gpu, definition, kernel);
        status =
            source ? compile(gpu, source, source_is_portable(&definition->gpu), kernel) : error_no_memory();
        free(source);
    }
    return status;
}

static void release_kernels(struct kernel **list) {
    while (*list) {
        struct kernel *kernel = *list;
        *list = kernel->next;
        release_handle(kernel);
        free(kernel->complaint);
        free(kernel);
    }
}

/* OpenCL keeps a kernel until its launches have ended. */
static void release_oldest(struct gpu *gpu) {
    struct kernel **link = &gpu->kernels;
    for (int i = 0; i < MAX_KERNELS && *link; i++)
        link = &(*link)->next;
    release_kernels(link);
}

ce_status gpu_enter_compiler(struct gpu *gpu) {
    if (!gpu->compiling_until) {
        if (!exit_enter_compiler())
            return error_set(CE_ERR_BACKEND,
                             "its kernel must be compiled for %s, but the program is exiting, and OpenCL's "
                             "compiler is gone: wait for the task before main returns or exit is called",
                             gpu->name);
        process_save_handlers(&gpu->handlers);
    }
    gpu->compiling_until = gpu->batch;
    return CE_OK;
}

void gpu_leave_compiler(struct gpu *gpu, uint64_t ended_batch) {
    if (!gpu->compiling_until)
        return;
    process_restore_handlers(&gpu->handlers);
    if (ended_batch < gpu->compiling_until)
        return;
    gpu->compiling_until = 0;
    exit_leave_compiler();
}

static ce_status add_kernel(struct gpu *gpu, const ce_definition *definition, const struct variant *variant) {
    ce_status status = gpu_enter_compiler(gpu);
    if (status != CE_OK)
        return status;
    /* Besides the entries there may be local memory, a sink, and the one storage of a packed launch. */
    int arguments = FURTHER_ARGUMENTS + variant->counts[INPUTS] + variant->counts[OUTPUTS] + 3;
    struct kernel *kernel = calloc(1, sizeof *kernel + (size_t)arguments * sizeof *kernel->arguments);
    if (!kernel)
        return error_no_memory();
    /* The compiler does not know how many entries a packed launch has. */
    *kernel = (struct kernel){.variant = *variant,
                              .guards = variant->is_packed ? CE_GUARD_ENTRIES_ : CE_NO_GUARDS_};
    int64_t began_ns = clock_ns(), others_ns = other_threads_ns();
    status = build(gpu, definition, kernel);
    int64_t build_ns = clock_ns() - began_ns;
    process_restore_handlers(&gpu->handlers);
    if (gpu_is_traced(gpu))
        LANE_RECORD(gpu->device.lanes[BUILD_LANE], EVENT_BUILD, (uint64_t)began_ns,
                    HANDLE_FIELDS(trace_subject), (uintptr_t)identity_name(definition), (uint64_t)build_ns);
    gpu->device.build_ns += build_ns;
    gpu->device.lone_build_ns += build_ns - ce_least_(other_threads_ns() - others_ns, build_ns);
    if (status != CE_OK) {
        release_kernels(&kernel);
        return status;
    }
    kernel->next = gpu->kernels;
    gpu->kernels = kernel;
    release_oldest(gpu);
    return CE_OK;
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

ce_status program_find(struct gpu *gpu, const ce_definition *definition, const struct variant *variant,
                       struct kernel **kernel) {
    ce_status status = promote(gpu, variant) ? CE_OK : add_kernel(gpu, definition, variant);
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
    release_kernels(&gpu->kernels);
}

cl_int kernel_set_argument(const struct gpu *gpu, struct kernel *kernel, cl_uint place, size_t bytes,
                           const void *value) {
    struct argument *last = &kernel->arguments[place];
    size_t value_bytes = value ? bytes : 0; /* local memory has only a size */
    if (last->bytes == bytes && last->releases == gpu->releases &&
        (!value || memcmp(last->value, value, bytes) == 0))
        return CL_SUCCESS;
    cl_int error = clSetKernelArg(kernel->handle, place, bytes, value);
    last->bytes = error == CL_SUCCESS && value_bytes <= sizeof last->value ? bytes : 0;
    last->releases = gpu->releases;
    if (value)
        memcpy(last->value, value, last->bytes);
    return error;
}
