/* The time in which a driver may run its compiler: from a build until the end of the batch with the launch,
 * for which PoCL compiles again on a thread of its own. */
#include "gpu/gpu.h"

#include "device/exit.h"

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
