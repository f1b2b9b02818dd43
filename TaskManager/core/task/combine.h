/* The parameters of the `combine` task. Its input and its output are arrays of copies of a
 * reduction. Index (x, y) merges element x of input copies y, y + ny, ... into output copy y. */
#ifndef CORE_TASK_COMBINE_H
#define CORE_TASK_COMBINE_H

#include <ceria/task.h>

CE_TASK_HEADER;

enum { COMBINE_REDUCTION, COMBINE_TYPE, COMBINE_INPUT_COPIES, COMBINE_PARAMS };

#endif
