/* What the peers that call OpenCL themselves share. */
#ifndef BENCH_OPENCL_DEVICE_H
#define BENCH_OPENCL_DEVICE_H

#include <CL/cl.h>

/* Exits with a message if `call` has failed. */
void cl_must(cl_int error, const char *call);
#define CL_MUST(call) cl_must(call, #call)

/* The device of exactly that name, or NULL. */
cl_device_id find_device(const char *wanted);

/* These too exit with a message if they fail. */
cl_context create_context(cl_device_id device);
cl_command_queue create_queue(cl_context context, cl_device_id device);
cl_program build_program(cl_context context, cl_device_id device, const char **texts, cl_uint count);
cl_kernel create_kernel(cl_program program, const char *name);

#endif
