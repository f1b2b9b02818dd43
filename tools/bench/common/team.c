#include "team.h"

#include <omp.h>
#include <sched.h>

static cpu_set_t allowed_cpus;

/* Pins the caller to the n-th allowed CPU after `cpu`, going round. */
static void pin_after(int cpu, int n) {
    while (!CPU_ISSET(cpu, &allowed_cpus) || n-- > 0)
        cpu = (cpu + 1) % CPU_SETSIZE;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

/* OMP_PROC_BIND would pin the main thread for good, and Ceria would then see one CPU. */
void begin_peer_turn(int threads) {
    sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    omp_set_num_threads(threads);
    int home = sched_getcpu();
#pragma omp parallel
    pin_after(home, omp_get_thread_num());
}

void end_peer_turn(void) {
    omp_pause_resource_all(omp_pause_soft);
    sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
}

int fewer_threads(int threads) {
    int power = 1;
    while (power < threads)
        power *= 2;
    return power / 2;
}
