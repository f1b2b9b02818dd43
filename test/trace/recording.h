/* A manager that records a trace, and the events that a JSON parser then finds in it. */
#ifndef TEST_TRACE_RECORDING_H
#define TEST_TRACE_RECORDING_H

#include "conformance/support.h"

#include <yajl/yajl_tree.h>

/* An empty file of the test's own, until the next call. */
const char *new_trace_file(void);

TaskManager *start_recording(void);

/* Closes the manager and reads its trace, which lasts until the next one is read. */
void finish_recording(TaskManager *tm);
void read_trace(const char *from);

/* A member of the top-level object. */
yajl_val heading(const char *key);

/* The events of one category, in the order of their times, ending in NULL. */
yajl_val *events_of(const char *category);
size_t count_of(const yajl_val *events);

/* These look in an object and then in its `args`. What is absent gives NULL, "" or `absent`. */
yajl_val member(yajl_val event, const char *key);
const char *text_in(yajl_val event, const char *key);
int64_t number_in(yajl_val event, const char *key, int64_t absent);

int64_t start_ns(yajl_val event);
int64_t end_ns(yajl_val event);
const char *kind_of_lane(int64_t lane);

#endif
