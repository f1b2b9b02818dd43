#ifndef OS_THREAD_H
#define OS_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>

/* Starts a thread that leaves the program's signals to the program's threads. It runs on `cpus`, or
 * else on the caller's. Returns an errno value. */
int thread_start(pthread_t *thread, const cpu_set_t *cpus, size_t stack_bytes, void *(*main)(void *),
                 void *argument);

/* The lowest address of the calling thread's stack, or 1 if the system does not tell. */
uintptr_t thread_stack_limit(void);

#endif
