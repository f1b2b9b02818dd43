/* OpenCL leaves open what happens when some items of a group miss a barrier, and drivers hang or compute
 * nonsense. */
#ifndef GPU_BARRIERS_H
#define GPU_BARRIERS_H

#include "core/task/task.h"

#include <stdio.h>

/* Writes lines, to go before the source, that stop the compiler if items may miss a phase's barrier. */
void barriers_write_check(FILE *text, const ce_gpu_body_ *body, const int items[3]);

#endif
