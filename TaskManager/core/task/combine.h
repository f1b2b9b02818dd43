/* The parameters of the `combine` task. Its input and its output are arrays of lanes, each a copy of a
 * reduction. Index (x, y) merges element x of input lanes y, y + ny, ... into output lane y. */
#ifndef CORE_TASK_COMBINE_H
#define CORE_TASK_COMBINE_H

#include <ceria/task.h>

CE_TASK_HEADER;

enum { COMBINE_REDUCTION, COMBINE_TYPE, COMBINE_INPUT_LANES, COMBINE_PARAMS };

#endif
