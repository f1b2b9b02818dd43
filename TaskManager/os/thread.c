#include "os/thread.h"

#include <signal.h>

int thread_start(pthread_t *thread, const cpu_set_t *cpus, size_t stack_bytes, void *(*main)(void *),
                 void *argument) {
    static const int own_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof own_signals / sizeof *own_signals; i++)
        sigdelset(&blocked, own_signals[i]);

    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    error = pthread_attr_setstacksize(&attributes, stack_bytes);
    if (!error && cpus)
        error = pthread_attr_setaffinity_np(&attributes, sizeof *cpus, cpus);
    if (!error)
        error = pthread_create(thread, &attributes, main, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

uintptr_t thread_stack_limit(void) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return 1;
    void *lowest = NULL;
    size_t bytes = 0;
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
    return (uintptr_t)lowest | 1;
}
