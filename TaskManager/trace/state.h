/* What the recording and the writing of a trace share. */
#ifndef TRACE_STATE_H
#define TRACE_STATE_H

#include "os/lock.h"
#include "trace/trace.h"

#include <limits.h>
#include <stdio.h>

/* One moment by both clocks. */
struct moment {
    uint64_t ticks;
    int64_t ns;
};

struct trace {
    char *path;
    char real_path[PATH_MAX]; /* or empty; the program may change its folder */
    int file, spill;
    _Atomic uint64_t spilled_bytes;
    atomic_int error; /* an errno */
    struct moment start;
    double ns_per_tick; /* once it has ended */
    struct lock lock;
    struct lane *lanes; /* newest first */
    void *texts;        /* a tree for tsearch */
};

/* Nanoseconds since the start. Both ends of a slice go through here, so that slices still nest. */
uint64_t since_start(const struct trace *trace, const struct lane *lane, uint64_t time);

/* Undoes lane_put, and returns what follows the event. */
const unsigned char *event_unpack(const unsigned char *start, uint64_t previous[EVENT_KINDS][MAX_FIELDS],
                                  struct event *event);

bool event_is_slice(const struct event *event);

/* The JSON text: its start, the events of each buffer that a lane has filled, and its end. */
struct writer {
    FILE *out;
    const struct trace *trace;
    const struct trace_heading *heading;
    int error; /* an errno */
    size_t used;
    char text[16 << 10]; /* stdio would cost a call for each piece */
};

void json_begin(struct writer *writer);
void json_add_events(void *context, const struct lane *lane, const unsigned char *bytes, size_t count);
void json_end(struct writer *writer);
void json_flush(struct writer *writer);

#endif
