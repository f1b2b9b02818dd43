/* What the peers that call OpenCL themselves share. */
#ifndef BENCH_OPENCL_DEVICE_H
#define BENCH_OPENCL_DEVICE_H

#include <CL/cl.h>

/* Exits with a message if `call` has failed. */
void cl_must(cl_int error, const char *call);
#define CL_MUST(call) cl_must(call, #call)

/* The device of exactly that name, or NULL. */
cl_device_id find_device(const char *wanted);

#endif
