/* Records events while tasks run, and writes them as JSON at the end. docs/traces.md has the format.
 *
 * Each lane packs its events into a buffer of its own, which goes to a temporary file when it is full. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "os/clock.h"
#include "os/error.h"
#include "trace/json.h"

#include <endian.h>
#include <string.h>

/* Every event starts with the time and the task, and reads as 0 in any field that it leaves out. Then come:
 *   EVENT_SPAWN     name, parent's slot and generation, bytes, input, output, indices - 1, priority, place
 *   EVENT_JOIN      the same, as far as the parent
 *   EVENT_EDGE      the predecessor's slot and generation; it has no time
 *   EVENT_STEAL     name, the victim's lane
 *   EVENT_WAIT      name, duration, the parent's slot and generation
 *   EVENT_TASK      name, duration, indices - 1
 *   EVENT_POST      name, duration
 *   EVENT_DMA_WAIT  name, duration, queue, tags
 *   EVENT_DMA       name, duration, bytes, queue, tag, elements of a list, whether it is fenced
 *   EVENT_TRANSFER  name, duration, bytes
 *   EVENT_BUILD     name, duration
 * A spawn's terms and label come before it, with each 8 bytes of them packed like an event. */
enum { FIELD_TIME, FIELD_SLOT, FIELD_GENERATION, FIELD_NAME, FIELD_DURATION, FIELD_MORE, MAX_FIELDS = 12 };
#define PACKED_TERM EVENT_KINDS
#define PACKED_LABEL (EVENT_KINDS + 1)
_Static_assert(PACKED_LABEL < 16, "see lane_put");

struct event {
    enum event_kind kind;
    uint64_t fields[MAX_FIELDS];
};

enum { LANE_BYTES = 128 << 10, MAX_EVENT_BYTES = 8 + 8 * MAX_FIELDS };

/* A row of the trace. One thread at a time records in it. */
struct lane {
    size_t used;
    uint64_t previous[PACKED_LABEL + 1][MAX_FIELDS];
    unsigned char bytes[LANE_BYTES];

    struct trace *trace;
    struct lane *next;
    int number, rank;
    const char *kind;
    bool counts_ns; /* its times are from clock_ns, not clock_ticks */
    char name[96];
};

/* Opens the file, and leaves what it holds until trace_write. */
ce_status trace_open(struct trace **opened, const char *path);

/* Any thread may add a lane, which lives as long as the trace. NULL if memory runs out. */
struct lane *trace_add_lane(struct trace *trace, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct trace_heading {
    struct json_heading run;
    uint64_t (*id_of)(HTask task);
};

/* Once nothing records any more. The names in the events must still be there. */
ce_status trace_write(struct trace *trace, const struct trace_heading *heading);

/* In place of trace_write, for a trace that becomes part of another: gives each event, with its times as by
 * clock_ns. Returns an errno, or 0. */
typedef void event_visitor(void *context, const struct lane *lane, const struct event *event);
int trace_visit(struct trace *trace, event_visitor *visit, void *context);

const struct lane *trace_newest_lane(const struct trace *trace);

/* For one thread at a time: a copy that lives as long as the trace, or NULL if memory runs out. */
char *trace_keep_text(struct trace *trace, const char *text);

/* `trace` may be NULL. */
void trace_close(struct trace *trace);

/* Makes trace_write fail, because an event could not be recorded. */
void trace_spoil(struct trace *trace, int error);

void lane_spill(struct lane *lane);

/* Writing memory costs more than packing it, so a field keeps only its low bytes that differ from those in
 * the latest event of its kind. The header has four bits each for the kind, the count and those lengths. */
static inline __attribute__((always_inline)) void lane_put(struct lane *lane, enum event_kind kind,
                                                           const uint64_t *fields, size_t count) {
    if (UNLIKELY(lane->used > LANE_BYTES - MAX_EVENT_BYTES))
        lane_spill(lane);
    unsigned char *start = lane->bytes + lane->used, *at = start + (count + 3) / 2;
    uint64_t header = kind | count << 4;
#pragma GCC unroll 12
    for (size_t i = 0; i < count; i++) {
        uint64_t change = fields[i] ^ lane->previous[kind][i], stored = htole64(change);
        if (change == 0)
            continue;
        uint64_t length = (uint64_t)(71 - __builtin_clzll(change)) / 8;
        lane->previous[kind][i] = fields[i];
        memcpy(at, &stored, sizeof stored);
        at += length;
        header |= length << (8 + 4 * i);
    }
    header = htole64(header);
    memcpy(start, &header, (count + 3) / 2);
    lane->used = (size_t)(at - lane->bytes);
}

/* `numbers` are `bytes` of int64_t. */
void lane_put_term(struct lane *lane, enum term term, const void *numbers, size_t bytes);

void lane_put_label(struct lane *lane, const char *label);

#define HANDLE_FIELDS(handle) (uintptr_t)(handle).slot, (handle).generation
#define LANE_RECORD(lane, kind, ...)                                                                         \
    do {                                                                                                     \
        const uint64_t fields_[] = {__VA_ARGS__};                                                            \
        lane_put(lane, kind, fields_, sizeof fields_ / sizeof *fields_);                                     \
    } while (0)

/* The task that the calling thread's transfers and kernels are for, so that their events can name it. */
extern _Thread_local HTask trace_subject;

#endif
