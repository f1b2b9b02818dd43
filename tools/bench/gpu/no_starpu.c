/* Linked in place of starpu.c where StarPU is not installed. */
#include "mixed.h"

int open_starpu(const Bench *bench, Entrant *entrant) {
    return 0;
}

void check_and_close_starpu(void) {}
