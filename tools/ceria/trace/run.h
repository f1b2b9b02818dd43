/* A recorded run, ready to be studied. */
#ifndef CERIA_TRACE_RUN_H
#define CERIA_TRACE_RUN_H

#include "path.h"

/* Its parts point to each other, so it must not move. */
typedef struct Run {
    Trace trace;
    Graph graph;
    Path path;
} Run;

/* The run needs run_free whether or not either succeeds. The second prints why not. */
bool run_read(Run *run, FILE *file, Problem *problem);
bool run_load(Run *run, const char *path);

void run_free(Run *run);

/* Whether each output that is not NULL can be written, and is not the trace itself. Prints why not. */
bool can_save_beside(const char *trace, const char *const *outputs, int count);

/* The program and its arguments, cut short if they are long. The caller frees them. */
char *run_title(const Run *run);

/* A copy for free(), which ends in an ellipsis if the text has more bytes. */
char *shortened(const char *text, size_t most_bytes);

/* Prints the problem, whose text may hold a name from the trace. Returns false. */
bool complain_of(const char *path, const Problem *problem);

#endif
