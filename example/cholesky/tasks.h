/* What the tasks and their host agree on. Output 0 is the tile that a task changes. */
#ifndef CHOLESKY_TASKS_H
#define CHOLESKY_TASKS_H

#include <ceria/task.h>

CE_TASK_HEADER;

/* The parameters: a tile's side, the output's rows in use, and for potrf where they start. */
enum { SIDE, ROWS, FIRST_ROW };

enum { COLUMNS_AN_INDEX = 8 };

#endif
