/* Copies a slice of any length. */
#include <ceria/task.h>
#include <string.h>

static int copy_run(SchedTask *s, void *rbuf, void *wbuf) {
    memcpy(ce_get_output(s, wbuf, 0), ce_get_input(s, rbuf, 0), (size_t)ce_get_output_size(s, 0));
    return 0;
}
CE_DEFINE_CPU_TASK(copy_run);
