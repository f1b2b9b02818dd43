/* Apart, since this `return` keeps a device from compiling the rest of its file. */
#include <ceria/task.h>

#define PASTE(a, b) a##b

static int return_by_pasting(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_PHASE (s)
        if (in[s->item_x] == 0)
            PASTE(ret, urn) 0;
    return 0;
}
CE_DEFINE_TASK(return_by_pasting);
