/* What the recording and the writing of a trace share. */
#ifndef TRACE_STATE_H
#define TRACE_STATE_H

#include "os/lock.h"
#include "trace/trace.h"

#include <stdio.h>

/* One moment by both clocks. */
struct moment {
    uint64_t ticks;
    int64_t ns;
};

struct trace {
    char *path;
    int file, spill;
    _Atomic uint64_t spilled_bytes;
    atomic_int error; /* an errno */
    struct moment start;
    struct lock lock;
    struct lane *lanes; /* newest first */
};

/* The JSON text: its start, the events of each buffer that a lane has filled, and its end. */
struct writer {
    FILE *out;
    const struct trace *trace;
    const struct trace_heading *heading;
    double ns_per_tick;
    int error; /* an errno */
    size_t used;
    char text[16 << 10]; /* stdio would cost a call for each piece */
};

void json_begin(struct writer *writer);
void json_add_events(struct writer *writer, const struct lane *lane, const unsigned char *bytes,
                     size_t count);
void json_end(struct writer *writer);
void json_flush(struct writer *writer);

#endif
