/* Puts embedded files together into one OpenCL C text, in which each line keeps its file and number. */
#ifndef GPU_SOURCE_H
#define GPU_SOURCE_H

#include "core/task/task.h"

#include <stdio.h>

/* Writes <ceria/task.h>, the body's file with what it includes, and the kernel around it. */
void source_write(FILE *text, const ce_gpu_body_ *body);

/* Whether the body in that text is C that a CPU runs too, and so has C's meanings, not OpenCL C's. */
bool source_is_portable(const char *source);

/* Writes a compiler's log with the user's files and lines. NVIDIA's gives lines of the whole `source`. */
void source_write_log(FILE *text, const char *log, const char *source);

#endif
