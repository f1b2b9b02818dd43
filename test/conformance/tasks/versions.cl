#include "gpu_signature.cl"

static int sign_on_gpu(SchedTask *s, void *rbuf, void *wbuf) {
    return sign_output(s, wbuf, gpu_signature());
}

static int gpu_only(SchedTask *s, void *rbuf, void *wbuf) {
    return sign_on_gpu(s, rbuf, wbuf);
}
