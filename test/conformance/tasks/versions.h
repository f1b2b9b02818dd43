/* Each implementation of a task signs its output, so that a test sees which one ran. */
#ifndef TEST_CONFORMANCE_TASKS_VERSIONS_H
#define TEST_CONFORMANCE_TASKS_VERSIONS_H

#include <ceria/task.h>

CE_TASK_HEADER;

enum { BY_PORTABLE_BODY = 1, BY_CPU_BODY, BY_GPU_BODY };

static inline int sign_output(const SchedTask *s, void *wbuf, uint32_t signature) {
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    out[s->x] = signature;
    return 0;
}

#endif
