/* What each lane did, piece by piece, and what each piece waited for. Times are nanoseconds from the start of
 * the run. */
#ifndef CERIA_REPORT_SPANS_H
#define CERIA_REPORT_SPANS_H

#include "trace/run.h"

typedef enum Activity { DOES_WORK, CALLS_DMA, BUILDS_KERNEL } Activity;

/* The last thing that had to happen before a span could start. */
typedef enum Reason {
    AFTER_NOTHING,
    AFTER_DEPENDENCY,
    AFTER_SPAWN,
    AFTER_ITSELF, /* it goes on from an earlier span of its node */
    AFTER_WAIT,   /* and in between it waited for the cause */
    AFTER_WINDOW, /* or for room in the window */
    AFTER_BUILD,
    REASONS
} Reason;

typedef struct Span {
    int64_t start, end;
    int64_t ready;  /* when that happened, and no later than the start */
    uint32_t cause; /* the span that did it, or NONE */
    uint32_t lane;  /* builds have one of their own, after the trace's */
    uint32_t node;  /* NONE for a build */
    uint32_t event; /* of a DMA call; or the build's index */
    uint8_t activity, reason;
    bool is_on_path;
} Span;

typedef struct Spans {
    Span *at; /* by lane, then by time. Those of one lane do not overlap, and none is empty. */
    uint32_t count, capacity;
    uint32_t *first; /* for each lane, the builds' too, and once more */
    uint32_t lanes;
} Spans;

Spans spans_find(const Run *run);
void spans_free(Spans *spans);

/* The first of the lane's spans that ends after the time, or else the index after its last. */
uint32_t span_after(const Spans *spans, uint32_t lane, int64_t time);

/* The kernel build that ended last while the span was ready and waiting for a device, or NONE. */
uint32_t build_before(const Spans *spans, const Trace *trace, const Span *span);

#define FOR_EACH_SPAN(span, spans, lane)                                                                     \
    for (const Span *span = (spans)->at + (spans)->first[lane];                                              \
         span < (spans)->at + (spans)->first[(lane) + 1]; span++)

static inline int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

#endif
