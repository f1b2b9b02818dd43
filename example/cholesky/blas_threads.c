#include "blas_threads.h"

#include <cblas.h>
#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

/* Present if OpenBLAS was built with OpenMP, which keeps a number of threads for each caller. */
__attribute__((weak)) void omp_set_num_threads(int count);

static sem_t vacancies;

/* A threaded build has buffers for the threads that it names. A serial one may have no locks at all. */
static unsigned most_callers(void) {
    static const char key[] = "MAX_THREADS=";
    const char *found = strstr(openblas_get_config(), key);
    return found ? (unsigned)strtoul(found + strlen(key), NULL, 10) : 1;
}

/* The tasks are the parallelism. This runs before main, and so on every rank of an MPI job. */
__attribute__((constructor)) static void set_up_blas(void) {
    openblas_set_num_threads(1);
    sem_init(&vacancies, 0, most_callers());
}

void enter_blas(void) {
    if (omp_set_num_threads)
        omp_set_num_threads(1);
    while (sem_wait(&vacancies) != 0 && errno == EINTR) {
    }
}

void leave_blas(void) {
    sem_post(&vacancies);
}
