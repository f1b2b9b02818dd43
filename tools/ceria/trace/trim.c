/* A program sets up before its run, and checks or saves its results after it. Neither is part of the run,
 * though calls such as ce_free, ce_acquire and ce_close leave a join, a wait or a transfer in the trace
 * there. */
#include "record.h"

typedef struct Span {
    int64_t start, end;
} Span;

static bool is_work(const Event *event) {
    return event->category != EVENT_WAIT && event->category != EVENT_JOIN;
}

/* Other transfers bring bytes home whenever the program asks for them. */
static bool is_work_of_task(const Event *event) {
    return is_work(event) && (event->category != EVENT_TRANSFER || event->task != NONE);
}

static Span span_of(const Trace *trace, bool (*counts)(const Event *event)) {
    Span span = {INT64_MAX, INT64_MIN};
    FOR_EACH (event, trace->events)
        if (counts(event)) {
            span.start = event->start < span.start ? event->start : span.start;
            span.end = event->end > span.end ? event->end : span.end;
        }
    return span;
}

/* Those before any work, and those after the one that saw it all end. */
static void drop_outer_waits(Trace *trace) {
    Span work = span_of(trace, is_work);
    int64_t finish = INT64_MAX;
    uint32_t kept = 0;
    FOR_EACH (event, trace->events) {
        bool is_wait = event->category == EVENT_WAIT;
        if (is_wait && (event->end < work.start || event->start >= finish))
            continue;
        if (is_wait && !is_window_wait(event) && event->end >= work.end && event->end < finish)
            finish = event->end;
        trace->events.at[kept++] = *event;
    }
    trace->events.count = kept;
}

static void move_event(Trace *trace, Event *event, int64_t start) {
    event->end += start - event->start;
    event->start = start;
    if (event->category == EVENT_JOIN)
        trace->tasks.at[event->task].spawn_ns = start;
}

/* Joins stay, since edges may name them. */
static void delay_early_joins(Trace *trace) {
    uint32_t count = 0;
    while (count + 1 < trace->events.count && trace->events.at[count].category == EVENT_JOIN)
        count++;
    for (uint32_t i = 0; i < count; i++)
        move_event(trace, &trace->events.at[i], trace->events.at[count].start);
}

/* What follows the last task moves up, keeping its length and what it overlaps. So a late download still
 * counts, but not the time until the program asked for it. */
static void close_late_gaps(Trace *trace) {
    int64_t last = span_of(trace, is_work_of_task).end, removed = 0;
    int64_t reached = trace->events.count > 0 ? trace->events.at[0].start : 0;
    FOR_EACH (event, trace->events) {
        if (event->start > last && event->start - removed > reached)
            removed = event->start - reached;
        move_event(trace, event, event->start - removed);
        reached = event->end > reached ? event->end : reached;
    }
}

void trim_trace(Trace *trace) {
    drop_outer_waits(trace);
    delay_early_joins(trace);
    close_late_gaps(trace);
}
