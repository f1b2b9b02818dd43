/* Copies one word. It is a portable task, since those get a vectorised loop over x. */
#include <ceria/task.h>

static int copy_word(SchedTask *s, void *rbuf, void *wbuf) {
    CE_GLOBAL const uint32_t *in = ce_get_input(s, rbuf, 0);
    CE_GLOBAL uint32_t *out = ce_get_output(s, wbuf, 0);
    *out = *in;
    return 0;
}
CE_DEFINE_TASK(copy_word);
