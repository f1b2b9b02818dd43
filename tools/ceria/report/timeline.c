/* One SVG drawing with no script, which a page or a paper can hold. */
#include "timeline.h"

#include "output/format.h"
#include "output/text.h"

#include <ceria/cell.h>
#include <inttypes.h>
#include <string.h>

/* A box is at least this many pixels wide, and a longer path than the second gets no lines. */
#define NARROWEST_BOX 2.0
enum { MOST_CONNECTED = 1000, LONGEST_TIP = 60, QUEUES = 2 };

typedef ARRAY(Stretch) Stretches;

typedef struct Span {
    double from, to;
} Span;

static Span span_of(const Timeline *timeline, int64_t start, int64_t end) {
    int64_t origin = timeline->report->run->trace.start;
    return (Span){pixel_of(timeline, start - origin), pixel_of(timeline, end - origin)};
}

/* The part of an interval after `*covered`, which then moves to its end. */
static Span uncovered(const Timeline *timeline, int64_t start, int64_t end, int64_t *covered) {
    start = start > *covered ? start : *covered;
    *covered = end > start ? end : start;
    return span_of(timeline, start, *covered);
}

static int64_t *new_marks(const Timeline *timeline, size_t count) {
    int64_t *marks = allocate(count, sizeof *marks);
    for (size_t i = 0; i < count; i++)
        marks[i] = timeline->report->run->trace.start;
    return marks;
}

static Strips *strips_of(const Timeline *timeline, uint32_t lane) {
    return &timeline->rows[timeline->report->row_of_lane[lane]];
}

static bool is_box(const Track *track, Span span) {
    return track->lanes == 1 && span.to - span.from >= NARROWEST_BOX;
}

static void begin_box(const Timeline *timeline, const Track *track, Span span) {
    fprintf(timeline->out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"", track->left + span.from,
            track->top, span.to - span.from, track->height);
}

static void draw_stretch(const Timeline *timeline, Track *track, const Stretch *stretch, Span span) {
    const Run *run = timeline->report->run;
    const Kind *kind = kind_of(timeline->report, stretch->node);
    if (!is_box(track, span)) {
        if (span.to > span.from)
            track_paint(track, span.from, span.to, kind->colour);
        return;
    }
    begin_box(timeline, track, span);
    fprintf(timeline->out, " fill=\"%s\"><title>", colour_text(kind->colour));
    char *name = shortened(kind->name, LONGEST_TIP);
    put_html(timeline->out, name);
    free(name);
    uint32_t task = run->graph.nodes.at[stretch->node].task;
    fputs(kind->suffix, timeline->out);
    if (task != NONE)
        fprintf(timeline->out, ", task %" PRIu64, run->trace.tasks.at[task].id);
    fprintf(timeline->out, ": %s</title></rect>\n",
            format_time((double)(stretch->end - stretch->start)).text);
}

/* Those in view, each lane's in order. Where one goes straight on from another, they become one. */
static Stretches gather(const Timeline *timeline, bool is_path) {
    const Run *run = timeline->report->run;
    Stretches gathered = {0};
    uint32_t *counts = allocate(run->trace.lanes.count, sizeof *counts); /* just after each lane's latest */
    FOR_EACH (stretch, run->graph.stretches) {
        Span span = span_of(timeline, stretch->start, stretch->end);
        if (span.to <= span.from || (is_path && !path_has_stretch(&run->path, &run->graph, stretch)))
            continue;
        Stretch *latest = counts[stretch->lane] ? &gathered.at[counts[stretch->lane] - 1] : NULL;
        if (latest && latest->node == stretch->node && latest->end == stretch->start)
            latest->end = stretch->end;
        else
            counts[stretch->lane] = APPEND(gathered, *stretch) + 1;
    }
    free(counts);
    return gathered;
}

static void draw_lanes(Timeline *timeline) {
    Stretches stretches = gather(timeline, false);
    int64_t *covered = new_marks(timeline, timeline->report->run->trace.lanes.count);
    FOR_EACH (stretch, stretches)
        draw_stretch(timeline, &strips_of(timeline, stretch->lane)->work, stretch,
                     uncovered(timeline, stretch->start, stretch->end, &covered[stretch->lane]));
    free(covered);
    free(stretches.at);
}

/* When each command has landed: unless a replay says so, at the end of the next wait on its tag. */
static int64_t *find_landings(const Trace *trace) {
    int64_t *landings = allocate(trace->events.count, sizeof *landings);
    int64_t **waits = allocate(trace->lanes.count, sizeof *waits);
    for (uint32_t i = trace->events.count; i-- > 0;) {
        const Event *event = &trace->events.at[i];
        if (event->category != EVENT_DMA && event->category != EVENT_DMA_WAIT)
            continue;
        if (!waits[event->lane])
            waits[event->lane] = allocate(QUEUES * CE_DMA_TAGS, sizeof **waits);
        int64_t *ends = waits[event->lane] + event->queue * CE_DMA_TAGS;
        if (event->category == EVENT_DMA)
            landings[i] = event->flight ? event->start + event->flight : ends[__builtin_ctz(event->tags)];
        for (uint32_t tags = event->category == EVENT_DMA_WAIT ? event->tags : 0; tags; tags &= tags - 1)
            ends[__builtin_ctz(tags)] = event->end;
    }
    for (uint32_t lane = 0; lane < trace->lanes.count; lane++)
        free(waits[lane]);
    free(waits);
    return landings;
}

static void paint_dma(Timeline *timeline) {
    const Trace *trace = &timeline->report->run->trace;
    int64_t *landings = find_landings(trace), *covered = new_marks(timeline, 2 * (size_t)trace->lanes.count);
    for (uint32_t i = 0; i < trace->events.count; i++) {
        const Event *event = &trace->events.at[i];
        if (event->category != EVENT_DMA)
            continue;
        bool is_put = strcmp(event->name->text, "put") == 0;
        Strips *strips = strips_of(timeline, event->lane);
        Span span = uncovered(timeline, event->start, landings[i] > event->end ? landings[i] : event->end,
                              &covered[2 * event->lane + is_put]);
        if (span.to > span.from)
            track_paint(is_put ? &strips->puts : &strips->gets, span.from, span.to,
                        is_put ? COLOUR_OUT : COLOUR_IN);
    }
    free(landings);
    free(covered);
}

static int compare_starts(const void *first, const void *second) {
    const Stretch *a = first, *b = second;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->lane, b->lane);
}

static bool changes_lane(const Stretch *before, const Stretch *after) {
    return before->node != after->node && before->lane != after->lane && before->end <= after->start;
}

static void draw_connections(const Timeline *timeline, const Stretches *critical) {
    uint32_t count = 0;
    for (uint32_t i = 1; i < critical->count; i++)
        count += changes_lane(&critical->at[i - 1], &critical->at[i]);
    for (uint32_t i = 1; i < critical->count && count <= MOST_CONNECTED; i++) {
        const Stretch *before = &critical->at[i - 1], *after = &critical->at[i];
        const Track *from = &strips_of(timeline, before->lane)->work,
                    *to = &strips_of(timeline, after->lane)->work;
        if (!changes_lane(before, after) || from == to)
            continue;
        Span gap = span_of(timeline, before->end, after->start);
        fprintf(timeline->out, "<path d=\"M%.1f %dL%.1f %d\" stroke-width=\".7\"/>\n", from->left + gap.from,
                from->top + from->height / 2, to->left + gap.to, to->top + to->height / 2);
    }
}

/* An index space has no outline, since the path runs through only one of its indices. */
static void outline_path(const Timeline *timeline, const Stretches *critical) {
    int64_t *covered = new_marks(timeline, timeline->report->run->trace.lanes.count);
    fputs("<g class=\"critical\" fill=\"none\" stroke=\"" PATH_INK "\" stroke-width=\"1.4\">\n",
          timeline->out);
    FOR_EACH (stretch, *critical) {
        const Track *track = &strips_of(timeline, stretch->lane)->work;
        Span span = uncovered(timeline, stretch->start, stretch->end, &covered[stretch->lane]);
        if (is_box(track, span) && !timeline->report->run->graph.nodes.at[stretch->node].is_divisible) {
            begin_box(timeline, track, span);
            fputs("/>\n", timeline->out);
        }
    }
    draw_connections(timeline, critical);
    fputs("</g>\n", timeline->out);
    free(covered);
}

void report_write_timeline(FILE *out, const void *subject) {
    const Report *report = subject;
    Timeline timeline = {.out = out, .report = report, .rows = allocate(report->rows.count, sizeof(Strips))};
    draw_frame(&timeline);
    Stretches critical = gather(&timeline, true);
    SORT(critical, compare_starts);

    fputs("<g class=\"work\" stroke=\"#fff\" stroke-width=\".5\">\n", out);
    int64_t covered = report->run->trace.start;
    FOR_EACH (stretch, critical)
        draw_stretch(&timeline, &timeline.path, stretch,
                     uncovered(&timeline, stretch->start, stretch->end, &covered));
    draw_lanes(&timeline);
    fputs("</g>\n<g shape-rendering=\"crispEdges\">\n", out);
    paint_dma(&timeline);
    track_draw(out, &timeline.path);
    for (Strips *strips = timeline.rows; strips < timeline.rows + report->rows.count; strips++) {
        track_draw(out, &strips->work);
        track_draw(out, &strips->gets);
        track_draw(out, &strips->puts);
    }
    fputs("</g>\n", out);
    outline_path(&timeline, &critical);
    fputs("</svg>\n", out);
    free(critical.at);
    free(timeline.rows);
}
