/* What the tasks and their host agree on. */
#ifndef CG_TASKS_H
#define CG_TASKS_H

#include <ceria/task.h>

CE_TASK_HEADER;

/* The dot products of a batch of iterations lie in one array, in the order r.r, p.q, r.r and so on. Each task
 * reads two recent ones, and adds up the next. The first three are carried over from the batch before. */
enum { BATCH = 8, CARRIED = 3, DOTS = CARRIED + 2 * BATCH };

typedef struct Report {
    int iterations; /* of a batch, which did something */
    int is_done;
} Report;

#endif
