/* One SVG drawing with no script, for a paper. What is too short to draw is added up in columns a pixel wide,
 * so its size does not grow with the number of tasks. */
#include "timeline.h"

#include "output/format.h"
#include "output/plot.h"
#include "output/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define NARROWEST_BOX 2.0
enum { LONGEST_TIP = 60 };

/* A strip while it is drawn. */
typedef struct Painter {
    const Timeline *timeline;
    const Strip *strip;
    float (*cover)[COLOURS]; /* for each column */
} Painter;

static void paint(const Painter *painter, int64_t start, int64_t end, int colour, double weight) {
    double from = pixel_of(painter->timeline, start), to = pixel_of(painter->timeline, end);
    for (int column = (int)from; column < to; column++)
        painter->cover[column][colour] +=
            (float)((fmin(to, column + 1) - fmax(from, column)) * weight / painter->strip->lanes);
}

static void put_tip(FILE *out, const Report *report, const Span *span, int64_t ns) {
    const Run *run = report->run;
    uint32_t index = span->node == NONE ? NONE : run->graph.nodes.at[span->node].task;
    const Task *task = index == NONE ? NULL : &run->trace.tasks.at[index];
    const Kind *kind = span->activity == DOES_WORK ? kind_of(report, span->node) : NULL;
    const char *title = !kind ? colour_meaning(report, colour_of(report, span))
                        : task && kind->node_kind != NODE_TRANSFER ? task_title(task)
                                                                   : kind->name;
    char *name = shortened(title, LONGEST_TIP);
    put_html(out, name);
    free(name);
    fputs(kind ? kind->suffix : "", out);
    if (task)
        fprintf(out, ", task %" PRIu64, task->id);
    fprintf(out, ": %s", format_time((double)ns).text);
}

static void draw_span(const Painter *painter, const Span *span, int64_t start, int64_t end) {
    const Timeline *timeline = painter->timeline;
    const Report *report = timeline->report;
    const Strip *strip = painter->strip;
    double from = pixel_of(timeline, start), width = pixel_of(timeline, end) - from;
    if (strip->lanes > 1 || width < NARROWEST_BOX) {
        paint(painter, start, end, colour_of(report, span), 1);
        return;
    }
    fprintf(timeline->out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\" %s><title>",
            timeline->left + from, strip->top, width, strip->height, colour_text(colour_of(report, span)),
            strip->shape == SHAPE_LANES && is_critical(report, span) ? "class=\"critical\" stroke=\"" INK
                                                                       "\" stroke-width=\"1.2\""
                                                                     : "stroke=\"#fff\" stroke-width=\".5\"");
    put_tip(timeline->out, report, span, end - start);
    fputs("</title></rect>\n", timeline->out);
}

static void draw_bar(const Painter *painter, const Bar *bar) {
    Shape shape = painter->strip->shape;
    if (shape == SHAPE_PATH)
        draw_span(painter, &painter->timeline->report->spans.at[bar->value], bar->start, bar->end);
    else
        paint(painter, bar->start, bar->end, colour_of_bar(shape, bar),
              shape == SHAPE_CURVE ? bar->value : 1);
}

/* Turns each colour's cover into the height of its top, in whole pixels. */
static void stack_column(float cover[COLOURS], const Strip *strip, float full) {
    for (int colour = 1; colour < COLOURS; colour++)
        cover[colour] += cover[colour - 1];
    float all = cover[COLOURS - 1], height = fminf(all / full, 1) * (float)strip->height;
    for (int colour = 0; colour < COLOURS && all > 0; colour++)
        cover[colour] = rintf(cover[colour] / all * fmaxf(least_height(strip->shape), height));
}

static int top_of(const Painter *painter, int column, int colour) {
    return colour < 0 ? 0 : (int)painter->cover[column][colour];
}

static void draw_colour(const Painter *painter, int colour) {
    const Timeline *timeline = painter->timeline;
    bool has_begun = false;
    for (int column = 0, end; column < timeline->width; column = end) {
        int low = top_of(painter, column, colour - 1), high = top_of(painter, column, colour);
        for (end = column + 1; end < timeline->width; end++)
            if (top_of(painter, end, colour - 1) != low || top_of(painter, end, colour) != high)
                break;
        if (high <= low)
            continue;
        if (!has_begun)
            fprintf(timeline->out, "<path class=\"bars\" shape-rendering=\"crispEdges\" fill=\"%s\" d=\"",
                    colour_text(colour));
        has_begun = true;
        fprintf(timeline->out, "M%d %dh%dv%dh-%dz", timeline->left + column,
                painter->strip->top + painter->strip->height - high, end - column, high - low, end - column);
    }
    fputs(has_begun ? "\"/>\n" : "", timeline->out);
}

static void draw_columns(const Painter *painter) {
    const Timeline *timeline = painter->timeline;
    const Strip *strip = painter->strip;
    float full = 1;
    for (int column = 0; column < timeline->width; column++)
        full = fmaxf(full, ceilf(painter->cover[column][COLOUR_CURVE] - 0.01F));
    for (int column = 0; column < timeline->width; column++)
        stack_column(painter->cover[column], strip, full);
    for (int colour = 0; colour < COLOURS; colour++)
        draw_colour(painter, colour);
    if (strip->shape == SHAPE_CURVE) {
        char *scale = new_text("0 to %.0f", full);
        draw_text(timeline->out, timeline->left - LABEL_GAP, strip->top + 0.8 * strip->height, "end", scale);
        free(scale);
    }
}

void report_write_timeline(FILE *out, const void *subject) {
    const Report *report = subject;
    Timeline timeline = {.out = out, .report = report, .strips = strips_of(report)};
    draw_frame(&timeline);
    FOR_EACH (strip, timeline.strips) {
        Painter painter = {&timeline, strip, allocate((size_t)timeline.width, sizeof *painter.cover)};
        for (uint32_t i = 0; i < strip->lanes; i++) {
            FOR_EACH (bar, strip->bars[i])
                draw_bar(&painter, bar);
            if (strip->shape == SHAPE_LANES)
                FOR_EACH_SPAN(span, &report->spans, strip->first_lane + i)
            draw_span(&painter, span, span->start, span->end);
        }
        draw_columns(&painter);
        free(painter.cover);
    }
    fputs("</svg>\n", out);
    free(timeline.strips.at);
}
