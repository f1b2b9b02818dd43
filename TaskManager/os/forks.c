#include "os/forks.h"

#include <pthread.h>

static unsigned generation = 1; /* it changes only while the process has one thread */

static void enter_child(void) {
    generation++;
}

__attribute__((constructor(101))) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

unsigned forks_generation(void) {
    return generation;
}

ce_status forks_check_manager(unsigned opener) {
    if (opener == generation)
        return CE_OK;
    return error_set(CE_ERR_USAGE, "the manager was opened before a fork, and its threads are the parent's: "
                                   "open a new one in this process");
}

ce_status forks_check_library(atomic_uint *starter, const char *library) {
    unsigned first = 0;
    if (atomic_compare_exchange_strong(starter, &first, generation) || first == generation)
        return CE_OK;
    return error_set(CE_ERR_BACKEND,
                     "%s was started before a fork, and does not work in the child: fork first", library);
}
