#include "stir.h"

/* Parameter 0 is a salt, and parameter 1 the place where the task must run, if it is exact. */
static int stir(SchedTask *s, void *rbuf, void *wbuf) {
    int64_t salt = ce_get_param(s, 0), place = ce_get_param(s, 1);
    if (salt == FAILING_SALT)
        return 1;
    if (place != CE_ANY && place != s->worker)
        return 2;
    stir_words(ce_get_output(s, wbuf, 0), ce_get_output_size(s, 0) / 8, ce_get_input(s, rbuf, 0),
               ce_get_input_size(s, 0) / 8, (uint64_t)(salt + s->x));
    return 0;
}
CE_DEFINE_TASK(stir);
