/* CERIA_SUMMARY: a line of JSON with a manager's times and statistics, appended to a file at close. */
#ifndef CORE_API_SUMMARY_H
#define CORE_API_SUMMARY_H

#include <ceria/ceria.h>

/* These need a manager whose `summary` is not NULL, but for the first and the last. */

/* Ends an opening that began at `began_ns`. `path` may be NULL, for no summary. */
ce_status summary_open(TaskManager *tm, const char *path, int64_t began_ns);

/* The work begins when the first task is created. */
void summary_note_task(TaskManager *tm);

/* It ends with the last top-level wait that blocked, or that found more done than the one before. Needs the
 * top level's lock. */
void summary_note_wait(TaskManager *tm, bool has_blocked);

/* Once the threads have stopped. */
ce_status summary_close(TaskManager *tm);

#endif
