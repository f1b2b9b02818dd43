/* Takes the place of the example's blas_threads.c, for every entrant alike. It overrides internals of
 * OpenBLAS, whose lock would otherwise be timed along with the runtimes. */
#include "blas_threads.h"

#include <cblas.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

/* OpenBLAS's own names, which its headers lack. Only its threaded builds have the first. */
__attribute__((weak)) int blas_thread_shutdown_(void);
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

/* An OpenMP build of it must be told on each thread. */
__attribute__((weak)) void omp_set_num_threads(int count);

/* The tasks are the parallelism. Its threads start with the program, and would spin for their first 0.1 s. */
__attribute__((constructor)) static void stop_its_threads(void) {
    openblas_set_num_threads(1);
    if (blas_thread_shutdown_)
        blas_thread_shutdown_();
}

/* Each call borrows a buffer from one table, under one lock, and gets whichever another core has just used.
 * The last two functions here stand in for OpenBLAS's, so that a thread keeps its buffer until it ends.
 * They also lock the table, which a serial build does not. */

enum { MOST_KEPT = 100 }; /* the table is finite */

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t spare;
static void *(*borrow)(int position);
static void (*hand_back)(void *buffer);
static atomic_int borrowed;

static void give_up(void *buffer) {
    pthread_mutex_lock(&table_lock);
    borrowed--;
    hand_back(buffer);
    pthread_mutex_unlock(&table_lock);
}

static void prepare(void) {
    borrow = dlsym(RTLD_NEXT, "blas_memory_alloc");
    hand_back = dlsym(RTLD_NEXT, "blas_memory_free");
    pthread_key_create(&spare, give_up);
}

void *blas_memory_alloc(int position) {
    pthread_once(&once, prepare);
    void *buffer = pthread_getspecific(spare);
    pthread_setspecific(spare, NULL);
    if (!buffer) {
        if (openblas_get_parallel() == OPENBLAS_OPENMP && omp_set_num_threads)
            omp_set_num_threads(1);
        pthread_mutex_lock(&table_lock);
        borrowed++;
        buffer = borrow(position);
        pthread_mutex_unlock(&table_lock);
    }
    return buffer;
}

void blas_memory_free(void *buffer) {
    if (borrowed > MOST_KEPT || pthread_getspecific(spare) || pthread_setspecific(spare, buffer) != 0)
        give_up(buffer);
}

/* With the above, a call needs nothing around it. */
void enter_blas(void) {}
void leave_blas(void) {}
