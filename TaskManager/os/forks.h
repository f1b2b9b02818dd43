/* Refuses what cannot work after a fork: the child has the parent's managers, but not their threads. */
#ifndef OS_FORKS_H
#define OS_FORKS_H

#include "os/error.h"

#include <stdatomic.h>

/* 1 in a program's first process, and one more in each child than in its parent. */
unsigned forks_generation(void);

/* Refuses a manager that another generation opened. */
ce_status forks_check_manager(unsigned opener);

/* For a library whose threads the child would wait for in vain. `starter` begins at 0, and remembers which
 * generation started it. */
ce_status forks_check_library(atomic_uint *starter, const char *library);

#endif
