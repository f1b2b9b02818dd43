/* Portable bodies. Their other versions are defined with the tests, in another file. */
#include "versions.h"

static int has_cpu_version(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    return sign_output(s, wbuf, BY_PORTABLE_BODY);
}
CE_DEFINE_TASK(has_cpu_version);

static int has_gpu_version(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    return sign_output(s, wbuf, BY_PORTABLE_BODY);
}
CE_DEFINE_TASK(has_gpu_version);

static int has_once_version(SchedTask *s, void *rbuf, void *wbuf) {
    (void)rbuf;
    return sign_output(s, wbuf, BY_PORTABLE_BODY);
}
CE_DEFINE_TASK(has_once_version);
