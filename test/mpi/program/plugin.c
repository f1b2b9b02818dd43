/* A task in a library of its own. */
#include <ceria/task.h>

#ifndef ANSWER
#define ANSWER 42
#endif

static int plugged(SchedTask *s, void *rbuf, void *wbuf) {
    *(int *)ce_get_output(s, wbuf, 0) = ANSWER;
    return 0;
}
CE_DEFINE_CPU_TASK(plugged);
