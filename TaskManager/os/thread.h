/* The process's threads: how Ceria starts its own, and what the program's are doing. */
#ifndef OS_THREAD_H
#define OS_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Ceria's threads, and those that they or its drivers start, have names that begin like this. */
#define THREAD_PREFIX "ceria-"

enum { THREAD_NAME_BYTES = 16 };

/* Starts a thread that leaves the program's signals to the program's threads. It runs on `cpus`, or
 * else on the caller's. Its thread-local data comes on top of `stack_bytes`. Returns an errno value. */
int thread_start(pthread_t *thread, const cpu_set_t *cpus, size_t stack_bytes, void *(*main)(void *),
                 void *argument);

/* Blocks the signals that such a thread starts with blocked. */
void thread_block_signals(sigset_t *previous);

/* Renames the calling thread, and so the threads that it starts next. `previous` may be NULL. */
void thread_rename(const char *name, char previous[THREAD_NAME_BYTES]);

/* ---- Bystanders: the program's other threads, any of which might spawn the task that a wait needs ---- */

/* Whether a thread could go on by itself, as one does that runs, sleeps or reads, but not one that waits for
 * a lock or another thread. It leaves out the caller, Ceria's own threads and those that `is_stuck`. True
 * where the system does not tell. */
bool bystanders_may_act(bool (*is_stuck)(pid_t thread, void *context), void *context);

bool bystander_has_ended(pid_t thread);

#endif
