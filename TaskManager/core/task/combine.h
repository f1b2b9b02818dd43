/* The built-in reductions. One portable task combines them all, so that a device compiles one kernel. */
#ifndef CORE_TASK_COMBINE_H
#define CORE_TASK_COMBINE_H

#include <ceria/task.h>

CE_TASK_HEADER;

#define COMBINE_KIND(reduction, type) (3 * (type) + (reduction)-CE_SUM)

#ifndef CE_GPU_CODE
CE_EXTERN_TASK(combine);

extern const ce_combiner_ *const built_in_combiners[]; /* by kind */
#endif

#endif
