/* The child of a fork has a copy of every manager, but none of their threads, and locks that those may hold.
 */
#ifndef CORE_FORKS_H
#define CORE_FORKS_H

#include "core/error.h"

#include <stdatomic.h>

/* 1 in a program's first process, and one more in each child than in its parent. */
unsigned forks_generation(void);

/* Refuses a manager that an ancestor opened. Until it has passed, touch none of the manager's locks. */
ce_status forks_check_manager(const TaskManager *tm);

/* For a library whose threads the child would wait for in vain. `starter` begins at 0, and remembers which
 * generation started it. */
ce_status forks_check_library(atomic_uint *starter, const char *library);

#endif
