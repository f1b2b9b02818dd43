/* Puts embedded files together into one OpenCL C text, in which each line keeps its file and number. */
#ifndef GPU_SOURCE_H
#define GPU_SOURCE_H

#include "core/backend.h"

#include <stdio.h>

/* Writes <ceria/task.h>, the body's file with what it includes, and the kernel around it. */
void source_write(FILE *text, const ce_gpu_body_ *body);

#endif
