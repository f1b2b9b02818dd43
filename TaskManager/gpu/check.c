#include "gpu/gpu.h"

#define NAMED(code)                                                                                          \
    { code, #code }

/* The errors that a correct program can meet. */
static const struct {
    cl_int code;
    const char *name;
} errors[] = {
    NAMED(CL_DEVICE_NOT_AVAILABLE),
    NAMED(CL_COMPILER_NOT_AVAILABLE),
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAMED(CL_OUT_OF_RESOURCES),
    NAMED(CL_OUT_OF_HOST_MEMORY),
    NAMED(CL_BUILD_PROGRAM_FAILURE),
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAMED(CL_INVALID_COMMAND_QUEUE),
    NAMED(CL_INVALID_WORK_GROUP_SIZE),
    NAMED(CL_INVALID_BUFFER_SIZE),
};

ce_status gpu_check(cl_int error, const char *call) {
    if (error == CL_SUCCESS)
        return CE_OK;
    bool is_memory = error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY;
    ce_status status = is_memory ? CE_ERR_MEMORY : CE_ERR_BACKEND;
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].code == error)
            return error_set(status, "%s failed with %s", call, errors[i].name);
    return error_set(status, "%s failed with OpenCL error %d", call, error);
}
