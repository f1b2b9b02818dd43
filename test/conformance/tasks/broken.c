/* Compiles as C, but not as OpenCL C. On a CPU it gives the number of the line at fault. */
#include <ceria/task.h>

#ifndef CE_GPU_CODE
static const uint32_t known_only_to_c = 0;
#endif

static int broken_on_gpu(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    CE_GLOBAL uint32_t *line = ce_get_output(s, wbuf, 0);
    *line = __LINE__ + known_only_to_c;
    return 0;
}
CE_DEFINE_TASK(broken_on_gpu);
