#include "spans.h"

/* Something that happened in a span, or in none. */
typedef struct Moment {
    int64_t time;
    uint32_t span;
    Reason reason;
} Moment;

typedef struct Search {
    const Graph *graph;
    Spans *spans;
    /* For each node. One without spans, such as a join, ends as soon as it is ready, for the same reason. */
    Moment *ready, *ended;
    uint32_t *unmet;
    ARRAY(uint32_t) passing; /* nodes without spans, whose ends are known but not yet passed on */
} Search;

static Span new_span(const Trace *trace, int64_t start, int64_t end, Activity activity) {
    return (Span){start - trace->start, end - trace->start, .cause = NONE,
                  .node = NONE,         .event = NONE,      .activity = (uint8_t)activity};
}

/* Where one stretch goes straight on from another, as at each spawn, they become one. */
static void add_work(Spans *spans, const Run *run) {
    uint32_t *counts = allocate(spans->lanes, sizeof *counts); /* just after each lane's latest */
    FOR_EACH (stretch, run->graph.stretches) {
        Span span = new_span(&run->trace, stretch->start, stretch->end, DOES_WORK);
        span.lane = stretch->lane;
        span.node = stretch->node;
        span.is_on_path = path_has_stretch(&run->path, &run->graph, stretch);
        Span *latest = counts[span.lane] ? &spans->at[counts[span.lane] - 1] : NULL;
        if (latest && latest->node == span.node && latest->end == span.start &&
            latest->is_on_path == span.is_on_path)
            latest->end = span.end;
        else
            counts[span.lane] = APPEND(*spans, span) + 1;
    }
    free(counts);
}

static const Event *event_of(const Graph *graph, const Node *node, uint32_t step) {
    uint32_t event = graph->steps.at[node->first_step + step].event;
    return event == NONE ? NULL : &graph->trace->events.at[event];
}

static void add_dma_calls(Spans *spans, const Graph *graph) {
    FOR_EACH (node, graph->nodes) {
        for (uint32_t i = 0; i < node->step_count; i++) {
            const Event *event = event_of(graph, node, i);
            if (!event || (event->category != EVENT_DMA && event->category != EVENT_DMA_WAIT))
                continue;
            Span span = new_span(graph->trace, event->start, event->end, CALLS_DMA);
            span.lane = event->lane;
            span.node = (uint32_t)(node - graph->nodes.at);
            span.event = (uint32_t)(event - graph->trace->events.at);
            APPEND(*spans, span);
        }
    }
}

static void add_builds(Spans *spans, const Trace *trace) {
    FOR_EACH (build, trace->builds) {
        Span span = new_span(trace, later(build->start, trace->start), earlier(build->end, trace->end),
                             BUILDS_KERNEL);
        span.lane = trace->lanes.count;
        span.event = (uint32_t)(build - trace->builds.at);
        APPEND(*spans, span);
    }
}

static int compare_spans(const void *first, const void *second) {
    const Span *a = first, *b = second;
    if (a->lane != b->lane)
        return ORDER(a->lane, b->lane);
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->end, b->end);
}

/* A span keeps only the part that no earlier one of its lane covers. */
static void lay_out(Spans *spans) {
    SORT(*spans, compare_spans);
    uint32_t kept = 0;
    FOR_EACH (span, *spans) {
        if (kept > 0 && spans->at[kept - 1].lane == span->lane)
            span->start = later(span->start, spans->at[kept - 1].end);
        span->ready = span->start;
        if (span->end > span->start) {
            spans->first[span->lane + 1]++;
            spans->at[kept++] = *span;
        }
    }
    spans->count = kept;
    for (uint32_t lane = 0; lane < spans->lanes; lane++)
        spans->first[lane + 1] += spans->first[lane];
}

uint32_t span_after(const Spans *spans, uint32_t lane, int64_t time) {
    uint32_t low = spans->first[lane], high = spans->first[lane + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (spans->at[middle].end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The last of the lane's spans that starts before the time, or NONE. */
static uint32_t span_before(const Spans *spans, uint32_t lane, int64_t time) {
    uint32_t span = span_after(spans, lane, time);
    if (span < spans->first[lane + 1] && spans->at[span].start < time)
        return span;
    return span > spans->first[lane] ? span - 1 : NONE;
}

uint32_t build_before(const Spans *spans, const Trace *trace, const Span *span) {
    if (span->activity != DOES_WORK || is_cpu_lane(&trace->lanes.at[span->lane]))
        return NONE;
    uint32_t lane = spans->lanes - 1, after = span_after(spans, lane, span->start);
    bool follows_another = span > spans->at + spans->first[span->lane];
    int64_t free_at = later(span->ready, follows_another ? span[-1].end : 0);
    return after > spans->first[lane] && spans->at[after - 1].end > free_at ? after - 1 : NONE;
}

static void release(Search *search, uint32_t node, Moment moment) {
    if (moment.time >= search->ready[node].time)
        search->ready[node] = moment;
    if (--search->unmet[node] == 0 && search->ended[node].span == NONE)
        APPEND(search->passing, node);
}

static void release_successors(Search *search, uint32_t index) {
    const Node *node = &search->graph->nodes.at[index];
    for (uint32_t i = 0; i < node->successor_count; i++)
        release(search, search->graph->successors[node->first_successor + i], search->ended[index]);
}

static void release_spawned(Search *search, const Node *node) {
    const Graph *graph = search->graph;
    for (uint32_t i = 0; i < node->step_count; i++) {
        uint32_t spawned = graph->steps.at[node->first_step + i].releases;
        if (spawned == NONE)
            continue;
        const Event *event = event_of(graph, node, i);
        int64_t time = event->start - graph->trace->start;
        uint32_t spawner =
            span_before(search->spans, node->kind == NODE_THREAD ? node->lane : event->lane, time);
        release(search, spawned, (Moment){time, spawner, AFTER_SPAWN});
    }
}

static void find_moments(Search *search) {
    const Graph *graph = search->graph;
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        search->ready[i] = search->ended[i] = (Moment){0, NONE, AFTER_NOTHING};
    FOR_EACH (span, *search->spans)
        if (span->node != NONE && span->end > search->ended[span->node].time)
            search->ended[span->node] =
                (Moment){span->end, (uint32_t)(span - search->spans->at), AFTER_DEPENDENCY};
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if ((search->unmet[i] = graph->nodes.at[i].predecessors) == 0 && search->ended[i].span == NONE)
            APPEND(search->passing, i);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        release_spawned(search, &graph->nodes.at[i]);
        if (search->ended[i].span != NONE)
            release_successors(search, i);
    }
    while (search->passing.count > 0) {
        uint32_t node = search->passing.at[--search->passing.count];
        search->ended[node] = search->ready[node];
        release_successors(search, node);
    }
}

/* Two clocks may put a cause a little after its effect. */
static void explain(Span *span, Moment moment) {
    span->ready = earlier(moment.time, span->start);
    span->cause = moment.span;
    span->reason = (uint8_t)moment.reason;
}

static void explain_starts(const Search *search) {
    Spans *spans = search->spans;
    uint32_t *counts =
        allocate(search->graph->nodes.count, sizeof *counts); /* just after each one's latest */
    FOR_EACH (span, *spans) {
        if (span->node == NONE)
            continue;
        uint32_t *count = &counts[span->node];
        if (*count > spans->first[span->lane])
            explain(span, (Moment){spans->at[*count - 1].end, *count - 1, AFTER_ITSELF});
        else
            explain(span, search->ready[span->node]);
        *count = (uint32_t)(span - spans->at) + 1;
    }
    free(counts);
}

/* The span in which the caller of the wait goes on, or NULL. */
static Span *span_resuming(const Search *search, const Event *wait) {
    int64_t end = wait->end - search->graph->trace->start;
    uint32_t index = span_after(search->spans, wait->lane, end);
    return index < search->spans->first[wait->lane + 1] && search->spans->at[index].start == end
               ? &search->spans->at[index]
               : NULL;
}

static void explain_waits(const Search *search) {
    const Trace *trace = search->graph->trace;
    FOR_EACH (event, trace->events) {
        Span *span =
            event->category == EVENT_WAIT && is_window_wait(event) ? span_resuming(search, event) : NULL;
        if (span && span->reason == AFTER_ITSELF)
            span->reason = AFTER_WINDOW;
    }
    FOR_EACH (step, search->graph->steps) {
        if (step->awaits == NONE || step->event == NONE)
            continue;
        const Event *wait = &trace->events.at[step->event];
        Span *span = span_resuming(search, wait);
        Moment end = search->ended[step->awaits];
        if (span && end.span != NONE && end.time > wait->start - trace->start)
            explain(span, (Moment){end.time, end.span, AFTER_WAIT});
    }
}

Spans spans_find(const Run *run) {
    Spans spans = {.lanes = run->trace.lanes.count + 1};
    spans.first = allocate((size_t)spans.lanes + 1, sizeof *spans.first);
    spans.at = grow_array(NULL, &spans.capacity, sizeof *spans.at); /* so that it is never NULL */
    add_work(&spans, run);
    add_dma_calls(&spans, &run->graph);
    add_builds(&spans, &run->trace);
    lay_out(&spans);

    size_t nodes = run->graph.nodes.count;
    Search search = {&run->graph, &spans, allocate(nodes, sizeof(Moment)), allocate(nodes, sizeof(Moment)),
                     .unmet = allocate(nodes, sizeof(uint32_t))};
    find_moments(&search);
    explain_starts(&search);
    explain_waits(&search);
    free(search.ready);
    free(search.ended);
    free(search.unmet);
    free(search.passing.at);
    return spans;
}

void spans_free(Spans *spans) {
    free(spans->at);
    free(spans->first);
}
