/* A task on an SPE that fills as many MiB of its stack as the argument says, in a program with 48 MiB of
 * thread-local data. */
#include <ceria/ceria.h>
#include <ceria/task.h>

#include <alloca.h>
#include <stdlib.h>

static _Thread_local volatile char own[48 << 20];

static int fill_stack(SchedTask *s, void *rbuf, void *wbuf) {
    size_t bytes = (size_t)ce_get_param(s, 0) << 20;
    volatile char *room = alloca(bytes);
    do
        room[bytes -= 4096] = own[0];
    while (bytes > 0);
    return room[0];
}
CE_DEFINE_HOST_TASK(fill_stack);

int main(int argc, char **argv) {
    TaskManager *tm = NULL;
    if (argc < 2 || ce_open(&tm, &(ce_options){.workers = 2}) != CE_OK)
        return 2;
    HTask t = ce_create_task(tm, CE_TASK(fill_stack));
    ce_set_param(t, 0, strtol(argv[1], NULL, 10));
    ce_set_cpu(t, CE_SPE(0));
    ce_spawn(t);
    return ce_close(tm) != CE_OK;
}
