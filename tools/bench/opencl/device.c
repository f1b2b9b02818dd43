#include "device.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FOUND = 16 };

void cl_must(cl_int error, const char *call) {
    if (error != CL_SUCCESS)
        errx(EXIT_FAILURE, "OpenCL error %d from %s", error, call);
}

cl_device_id find_device(const char *wanted) {
    cl_platform_id platforms[MOST_FOUND];
    cl_uint platform_count = 0;
    CL_MUST(clGetPlatformIDs(MOST_FOUND, platforms, &platform_count));
    for (cl_uint p = 0; p < platform_count && p < MOST_FOUND; p++) {
        cl_device_id devices[MOST_FOUND];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_FOUND, devices, &count); /* it may have none */
        for (cl_uint d = 0; d < count && d < MOST_FOUND; d++) {
            char name[256];
            CL_MUST(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL));
            if (strcmp(name, wanted) == 0)
                return devices[d];
        }
    }
    return NULL;
}

cl_context create_context(cl_device_id device) {
    cl_int error = CL_SUCCESS;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    cl_must(error, "clCreateContext");
    return context;
}

cl_command_queue create_queue(cl_context context, cl_device_id device) {
    cl_int error = CL_SUCCESS;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
    cl_must(error, "clCreateCommandQueue");
    return queue;
}

cl_program build_program(cl_context context, cl_device_id device, const char **texts, cl_uint count) {
    cl_int error = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(context, count, texts, NULL, &error);
    cl_must(error, "clCreateProgramWithSource");
    CL_MUST(clBuildProgram(program, 1, &device, "", NULL, NULL));
    return program;
}

cl_kernel create_kernel(cl_program program, const char *name) {
    cl_int error = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &error);
    cl_must(error, "clCreateKernel");
    return kernel;
}
