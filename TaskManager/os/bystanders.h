/* What the program's other threads are doing. Any of them might spawn the task that a wait is stuck for. */
#ifndef OS_BYSTANDERS_H
#define OS_BYSTANDERS_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether a thread could go on by itself, as one does that runs, sleeps or reads, but not one that waits for
 * a lock or another thread. It leaves out the caller, Ceria's own threads and those that `is_stuck`. True
 * where the system does not tell. */
bool bystanders_may_act(bool (*is_stuck)(pid_t thread, void *context), void *context);

bool bystander_has_ended(pid_t thread);

#endif
