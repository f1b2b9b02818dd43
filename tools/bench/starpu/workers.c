#include "workers.h"

#include <err.h>
#include <sched.h>
#include <starpu.h>
#include <stdbool.h>
#include <stdlib.h>

void wake_starpu(void *unused) {
    starpu_resume();
}

void pause_starpu(void *unused) {
    starpu_pause();
}

/* Timing the bus at the first start pins the caller, which must not outlast the call. */
int open_starpu(int workers) {
    setenv("STARPU_SILENT", "1", false);
    setenv("STARPU_WORKERS_GETBIND", "1", false);
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = workers < STARPU_MAXCPUS ? workers : STARPU_MAXCPUS;
    conf.ncuda = conf.nopencl = 0;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || starpu_init(&conf) != 0 ||
        sched_setaffinity(0, sizeof allowed, &allowed) != 0)
        errx(EXIT_FAILURE, "StarPU does not start");
    starpu_pause();
    return (int)starpu_cpu_worker_get_count();
}

void resize_starpu(int workers) {
    if (workers == (int)starpu_cpu_worker_get_count())
        return;
    starpu_shutdown();
    open_starpu(workers);
    starpu_resume();
}

void close_starpu(void) {
    starpu_resume();
    starpu_shutdown();
}
