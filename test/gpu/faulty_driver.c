#include "faulty_driver.h"
#include "real.h"

#include <CL/cl.h>
#include <stdbool.h>

enum { SMALL_BYTES = 64 };

atomic_int calls_until_failure[COMMANDS];
atomic_bool hides_fp64;

static bool fails(Command command) {
    return atomic_fetch_sub(&calls_until_failure[command], 1) == 1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *used) {
    cl_int error = REAL(clGetDeviceInfo)(device, name, size, value, used);
    if (hides_fp64 && name == CL_DEVICE_DOUBLE_FP_CONFIG && error == CL_SUCCESS && value)
        *(cl_device_fp_config *)value = 0;
    return error;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                              const size_t *items, const size_t *group, cl_uint waits,
                              const cl_event *awaited, cl_event *event) {
    if (fails(LAUNCH))
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, items, group, waits, awaited, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t bytes, const void *from, cl_uint waits, const cl_event *awaited,
                            cl_event *event) {
    if (fails(UPLOAD))
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, bytes, from, waits, awaited, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                           void *to, cl_uint waits, const cl_event *awaited, cl_event *event) {
    if (fails(bytes <= SMALL_BYTES ? SMALL_READ : DOWNLOAD))
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, bytes, to, waits, awaited, event);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
