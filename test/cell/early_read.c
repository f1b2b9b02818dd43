/* Reads the target of a get: before the wait if there is an argument, and otherwise after it. */
#include <ceria/cell.h>
#include <ceria/ceria.h>

static int read_target(SchedTask *s, void *rbuf, void *wbuf) {
    int32_t *target = ce_ls_alloc(s, 16);
    ce_dma_get(s, target, ce_get_input_addr(s, 0), 16, 0);
    if (!ce_get_param(s, 0))
        ce_dma_wait_all(s, CE_TAG(0));
    int32_t word = target[1]; /* the read */
    ce_dma_wait_all(s, CE_TAG(0));
    return word != 2;
}
CE_DEFINE_CPU_TASK(read_target);

int main(int argc, char **argv) {
    static const _Alignas(16) int32_t words[] = {1, 2, 3, 4};
    TaskManager *tm;
    if (ce_open(&tm, NULL) != CE_OK)
        return 1;
    HTask t = ce_create_task(tm, CE_TASK(read_target));
    ce_set_input(t, 0, words, sizeof words);
    ce_remote_input(t, 0);
    ce_set_param(t, 0, argc > 1);
    ce_spawn(t);
    return ce_close(tm) != CE_OK;
}
