/* The task: compiled as C for CPUs, and embedded as text for OpenCL. */
#include <ceria/task.h>

static int twice(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL float *out = ce_get_output(s, wbuf, 0);
    *out = 2 * *in;
    return 0;
}
CE_DEFINE_TASK(twice);
