#include "output/axis.h"
#include "output/plot.h"
#include "timeline.h"

#include <math.h>
#include <string.h>

enum {
    DRAWING_WIDTH = 1110,
    RIGHT_MARGIN = 20,
    AXIS_HEIGHT = 60,
    LEGEND_ROW = 20,
    SWATCH = 13,
    CHARACTER_WIDTH = 8,
    LONGEST_LABEL = 28,
};

typedef struct Key {
    char *text;
    const char *colour; /* NULL for the critical path's outline */
    int x, row;
} Key;

typedef struct Legend {
    Key keys[COLOURS + 1];
    int count, next_x, rows, limits_row;
} Legend;

double pixel_of(const Timeline *timeline, int64_t ns) {
    const Report *report = timeline->report;
    double share = (double)(ns - report->from) / fmax(1, (double)(report->to - report->from));
    return fmin(fmax(share, 0), 1) * timeline->width;
}

static int width_of(const char *text) {
    return CHARACTER_WIDTH * (int)strnlen(text, LONGEST_LABEL + 1);
}

static void place_strips(Timeline *timeline) {
    FOR_EACH (strip, timeline->strips) {
        timeline->left = (int)later(timeline->left, width_of(strip->label) + LABEL_GAP);
        timeline->bottom = strip->top + strip->height + LABEL_GAP;
    }
    timeline->width = DRAWING_WIDTH - RIGHT_MARGIN - timeline->left;
}

static void add_key(Legend *legend, int left, const char *text, const char *colour) {
    int width = 2 * SWATCH + width_of(text);
    if (legend->rows == 0 || legend->next_x + width > DRAWING_WIDTH) {
        legend->rows++;
        legend->next_x = left;
    }
    legend->keys[legend->count++] =
        (Key){shortened(text, LONGEST_LABEL), colour, legend->next_x, legend->rows - 1};
    legend->next_x += width + SWATCH;
}

/* The limits start a row of their own. */
static Legend make_legend(const Timeline *timeline) {
    Legend legend = {0};
    for (int colour = 0; colour < COLOURS; colour++) {
        if (colour == FIRST_LIMIT_COLOUR) {
            add_key(&legend, timeline->left, "on the critical path", NULL);
            legend.limits_row = legend.rows;
            legend.next_x = DRAWING_WIDTH;
        }
        const char *meaning = colour_meaning(timeline->report, colour);
        if (meaning)
            add_key(&legend, timeline->left, meaning, colour_text(colour));
    }
    return legend;
}

static void draw_legend(const Timeline *timeline, Legend *legend) {
    int top = timeline->bottom + AXIS_HEIGHT;
    draw_text(timeline->out, timeline->left - LABEL_GAP, top, "end", "Lanes:");
    draw_text(timeline->out, timeline->left - LABEL_GAP, top + legend->limits_row * LEGEND_ROW, "end",
              "Limit:");
    for (Key *key = legend->keys; key < legend->keys + legend->count; key++) {
        int y = top + key->row * LEGEND_ROW;
        fprintf(timeline->out, "<path d=\"M%d %dh%dv%dh-%dz\" fill=\"%s\"/>\n", key->x, y - SWATCH / 2,
                SWATCH, SWATCH, SWATCH,
                key->colour ? key->colour : "none\" stroke-width=\"1.4\" stroke=\"" INK);
        draw_text(timeline->out, key->x + 1.5 * SWATCH, y, "start", key->text);
        free(key->text);
    }
}

/* A curve's label leaves room for its scale. */
static void draw_label(const Timeline *timeline, const Strip *strip) {
    fprintf(timeline->out,
            "<path class=\"strip\" d=\"M%d %dh%dv%dh-%dz\" fill=\"#888\" fill-opacity=\".09\"/>\n",
            timeline->left, strip->top, timeline->width, strip->height, timeline->width);
    char *text = shortened(strip->label, LONGEST_LABEL);
    if (*text)
        draw_text(timeline->out, timeline->left - LABEL_GAP,
                  strip->top + strip->height * (strip->shape == SHAPE_CURVE ? 0.3 : 0.5), "end", text);
    free(text);
}

static void draw_axis(const Timeline *timeline) {
    static const char *const titles[] = {"Time (ns)", "Time (µs)", "Time (ms)", "Time (s)"};
    const Report *report = timeline->report;
    FILE *out = timeline->out;
    int unit = (int)fmin(log10(fmax((double)report->to / 2, 1)) / 3, 3), left = timeline->left;
    int64_t step = (int64_t)fmax(1, linear_axis(0, (double)(report->to - report->from) * 0.7, 0, 1).ticks[1]);
    for (int64_t tick = (report->from + step - 1) / step * step; tick <= report->to; tick += step) {
        char label[32];
        snprintf(label, sizeof label, "%.15g", (double)tick / pow(1000, unit));
        double x = left + pixel_of(timeline, tick);
        draw_line(out, x, LABEL_GAP, x, timeline->bottom, GRID_INK);
        draw_line(out, x, timeline->bottom, x, timeline->bottom + 4, INK);
        draw_text(out, x, timeline->bottom + 15, "middle", label);
    }
    draw_line(out, left, timeline->bottom, left + timeline->width, timeline->bottom, INK);
    draw_text(out, left + timeline->width / 2.0, timeline->bottom + 35, "middle", titles[unit]);
}

void draw_frame(Timeline *timeline) {
    place_strips(timeline);
    Legend legend = make_legend(timeline);
    begin_drawing(timeline->out, DRAWING_WIDTH,
                  timeline->bottom + AXIS_HEIGHT + (legend.rows - 0.4) * LEGEND_ROW,
                  "A timeline of what each lane ran");
    FOR_EACH (strip, timeline->strips)
        draw_label(timeline, strip);
    draw_axis(timeline);
    draw_legend(timeline, &legend);
}
