/* A task. This file is compiled as C for the CPU, and embedded as text for OpenCL. */
#include <ceria/task.h>

static int root(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const float *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL float *out = ce_get_output(s, wbuf, 0);
    *out = sqrtf(*in);
    return 0;
}
CE_DEFINE_TASK(root);
