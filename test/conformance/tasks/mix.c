#include "mix.h"

static int mix(SchedTask *s, void *rbuf, void *wbuf) {
    return mix_entries(s, rbuf, wbuf);
}
CE_DEFINE_TASK(mix);
