/* Threads that are all the first to start OpenCL. */
#include <ceria/ceria.h>
#include <err.h>
#include <pthread.h>

enum { THREADS = 4 };

static void *open_and_close(void *unused) {
    TaskManager *tm = NULL;
    if (ce_open(&tm, &(ce_options){.backend = "gpu"}) != CE_OK || ce_close(tm) != CE_OK)
        errx(1, "%s", ce_error(NULL));
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, open_and_close, NULL) != 0)
            errx(1, "no thread");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
