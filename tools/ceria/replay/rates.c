#include "rates.h"

#include "tuning.h"

typedef struct Transfer {
    double bytes, ns;
} Transfer;

static int by_bytes(const void *first, const void *second) {
    const Transfer *a = first, *b = second;
    return a->bytes != b->bytes ? ORDER(a->bytes, b->bytes) : ORDER(a->ns, b->ns);
}

static int by_pace(const void *first, const void *second) {
    const Transfer *a = first, *b = second;
    return ORDER(a->ns / a->bytes, b->ns / b->bytes);
}

/* Of those within a factor of two of `bytes`. It reorders them. */
static Transfer typical(Transfer *transfers, uint32_t count, double bytes) {
    uint32_t first = 0, end = count;
    while (2 * transfers[first].bytes <= bytes)
        first++;
    while (transfers[end - 1].bytes >= 2 * bytes)
        end--;
    sort_array(transfers + first, end - first, sizeof *transfers, by_pace);
    return transfers[first + (end - first - 1) / 2];
}

/* A line through a typical one of the smallest and of the largest, which outliers do not move. */
static Rate fit_line(Transfer *transfers, uint32_t count) {
    enum { LEAST_SPREAD = 4 };
    sort_array(transfers, count, sizeof *transfers, by_bytes);
    double least = transfers[0].bytes, most = transfers[count - 1].bytes;
    Transfer large = typical(transfers, count, most);
    Transfer small = most >= LEAST_SPREAD * least ? typical(transfers, count, least) : large;
    if (small.ns >= large.ns || small.ns / small.bytes <= large.ns / large.bytes)
        return (Rate){.bytes_per_ns = large.bytes / large.ns};
    double bytes_per_ns = (large.bytes - small.bytes) / (large.ns - small.ns);
    return (Rate){.latency_ns = small.ns - small.bytes / bytes_per_ns, .bytes_per_ns = bytes_per_ns};
}

static bool is_on_link(const Trace *trace, const Event *event, LinkKind kind) {
    const Lane *lane = &trace->lanes.at[event->lane];
    return event->category == EVENT_TRANSFER && lane->kind == LANE_LINK &&
           (strstr(lane->name->text, "GPU") ? DEVICE_LINK : RANK_LINK) == kind;
}

Rate rate_in(const Run *runs, size_t count, LinkKind kind) {
    static const Rate guesses[LINK_KINDS] = {{DEVICE_ROUND_TRIP_NS, DEVICE_BYTES_PER_NS, true},
                                             {RANK_ROUND_TRIP_NS / 2.0, RANK_BYTES_PER_NS, true}};
    ARRAY(Transfer) transfers = {0};
    for (const Run *run = runs; run < runs + count; run++)
        FOR_EACH (event, run->trace.events)
            if (is_on_link(&run->trace, event, kind) && event->amount > 0 && event->end > event->start)
                APPEND(transfers, (Transfer){(double)event->amount, (double)(event->end - event->start)});
    Rate rate = transfers.count > 0 ? fit_line(transfers.at, transfers.count) : guesses[kind];
    free(transfers.at);
    return rate;
}
