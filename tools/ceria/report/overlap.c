/* How far each SPE works while its DMA is in flight. */
#include "report.h"

#include <ceria/cell.h>

enum { QUEUES = 2 };

/* When each of the lane's commands has landed: unless a replay says so, at the end of the next wait on its
 * tag. `landings` has room for each of its spans. */
static void find_landings(const Report *report, uint32_t lane, int64_t *landings) {
    const Spans *spans = &report->spans;
    int64_t waits[QUEUES][CE_DMA_TAGS] = {{0}};
    for (uint32_t i = spans->first[lane + 1]; i-- > spans->first[lane];) {
        const Span *span = &spans->at[i];
        if (span->activity != CALLS_DMA)
            continue;
        const Event *event = &report->run->trace.events.at[span->event];
        int64_t *ends = waits[event->queue];
        if (event->category == EVENT_DMA)
            landings[i] = later(span->end, event->flight ? span->start + event->flight
                                                         : ends[__builtin_ctz(event->tags)]);
        for (uint32_t tags = event->category == EVENT_DMA_WAIT ? event->tags : 0; tags; tags &= tags - 1)
            ends[__builtin_ctz(tags)] = span->end;
    }
}

static void follow_lane(Report *report, uint32_t lane, const int64_t *landings) {
    int64_t landed = 0; /* every command so far, by then */
    FOR_EACH_SPAN(span, &report->spans, lane) {
        int64_t landing = landings[span - report->spans.at];
        report->flight_ns += time_in_view(report, later(span->start, landed), landing);
        landed = later(landed, landing);
        if (span->activity == DOES_WORK) {
            add_bar(report, &report->flights[lane], (Bar){span->start, earlier(span->end, landed), 0});
            report->overlapped_flight_ns += time_in_view(report, span->start, earlier(span->end, landed));
        }
    }
}

void find_flights(Report *report) {
    uint32_t lanes = report->run->trace.lanes.count;
    report->flights = allocate(lanes, sizeof *report->flights);
    int64_t *landings = allocate(report->spans.count, sizeof *landings);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        if (report->rows.at[report->row_of_lane[lane]].has_dma) {
            find_landings(report, lane, landings);
            follow_lane(report, lane, landings);
        }
    }
    free(landings);
}
