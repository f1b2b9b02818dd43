/* A task that needs fp64, and does not ask whether the device has it. */
#include <ceria/task.h>

static int divide_by_three(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL double *number = ce_get_output(s, wbuf, 0);
    *number /= 3;
    return 0;
}
CE_DEFINE_TASK(divide_by_three);
