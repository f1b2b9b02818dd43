#include "output/axis.h"
#include "output/plot.h"
#include "timeline.h"

#include <math.h>
#include <string.h>

enum {
    TOP = 6,
    RIGHT_MARGIN = 20,
    ROWS_HEIGHT = 560, /* if the rows' own limits allow */
    LEAST_PITCH = 14,
    MOST_PITCH = 34,
    DMA_HEIGHT = 7,
    PATH_GAP = 12,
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
    int count, next_x, rows;
} Legend;

double pixel_of(const Timeline *timeline, int64_t ns) {
    const Report *report = timeline->report;
    double share = (double)(ns - report->from) / fmax(1, (double)(report->to - report->from));
    return fmin(fmax(share, 0), 1) * timeline->path.width;
}

static int width_of(const char *text) {
    return CHARACTER_WIDTH * (int)strnlen(text, LONGEST_LABEL + 1);
}

static Track track_at(const Timeline *timeline, int top, int height, uint32_t lanes) {
    return (Track){timeline->path.left, timeline->path.width, top, height, lanes, NULL, 0};
}

static void place_tracks(Timeline *timeline) {
    const Report *report = timeline->report;
    int left = width_of("Critical path");
    FOR_EACH (row, report->rows)
        left = !row->is_hidden && width_of(row->label) + PATH_GAP > left ? width_of(row->label) + PATH_GAP
                                                                         : left;
    int pitch = (int)fmin(fmax((double)ROWS_HEIGHT / (report->rows.count + 1), LEAST_PITCH), MOST_PITCH);
    int gap = pitch / 5, height = pitch - gap;
    timeline->path = (Track){left, DRAWING_WIDTH - RIGHT_MARGIN - left, TOP, height, 1, NULL, 0};
    int top = TOP + pitch + PATH_GAP;
    for (uint32_t i = 0; i < report->rows.count; i++) {
        const Row *row = &report->rows.at[i];
        timeline->rows[i] =
            (Strips){track_at(timeline, top, height, row->lanes),
                     track_at(timeline, top + height + 1, DMA_HEIGHT, row->lanes),
                     track_at(timeline, top + height + 2 + DMA_HEIGHT, DMA_HEIGHT, row->lanes)};
        top += (row->is_hidden ? 0 : pitch) + (row->has_dma ? 2 * DMA_HEIGHT + 4 : 0);
    }
    timeline->bottom = top;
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

static Legend make_legend(const Timeline *timeline) {
    const Report *report = timeline->report;
    bool has_dma = report->dma_bytes > 0;
    const char *texts[COLOURS] = {
        [COLOUR_IN] = has_dma ? "get in flight" : NULL, [COLOUR_OUT] = has_dma ? "put in flight" : NULL};
    FOR_EACH (kind, report->kinds) {
        const char **text = &texts[kind->colour];
        if (kind->colour >= COLOUR_IN && *text && strcmp(*text, kind->name) != 0)
            *text = kind->colour == COLOUR_IN ? "transfer in" : "transfer out";
        else
            *text = kind->colour == COLOUR_OTHER ? "other tasks" : kind->name;
    }
    Legend legend = {0};
    for (int colour = 0; colour < COLOURS; colour++)
        if (texts[colour])
            add_key(&legend, timeline->path.left, texts[colour], colour_text(colour));
    add_key(&legend, timeline->path.left, "on the critical path", NULL);
    return legend;
}

static void draw_legend(const Timeline *timeline, Legend *legend) {
    for (Key *key = legend->keys; key < legend->keys + legend->count; key++) {
        int y = timeline->bottom + AXIS_HEIGHT + key->row * LEGEND_ROW;
        fprintf(timeline->out, "<path d=\"M%d %dh%dv%dh-%dz\" fill=\"%s\"/>\n", key->x, y - SWATCH / 2,
                SWATCH, SWATCH, SWATCH,
                key->colour ? key->colour : "none\" stroke-width=\"1.4\" stroke=\"" PATH_INK);
        draw_text(timeline->out, key->x + 1.5 * SWATCH, y, "start", key->text);
        free(key->text);
    }
}

static void draw_label(const Timeline *timeline, const Track *track, const char *label) {
    fprintf(timeline->out, "<path d=\"M%d %dh%dv%dh-%dz\" fill=\"#f6f6f6\"/>\n", track->left, track->top,
            track->width, track->height, track->width);
    char *text = shortened(label, LONGEST_LABEL);
    draw_text(timeline->out, track->left - CHARACTER_WIDTH, track->top + track->height / 2.0, "end", text);
    free(text);
}

static void draw_axis(const Timeline *timeline) {
    static const char *const titles[] = {"Time (ns)", "Time (µs)", "Time (ms)", "Time (s)"};
    const Report *report = timeline->report;
    FILE *out = timeline->out;
    int unit = (int)fmin(log10(fmax((double)report->to / 2, 1)) / 3, 3), left = timeline->path.left;
    int64_t step = (int64_t)fmax(1, linear_axis((double)(report->to - report->from) * 0.7, 0, 1).ticks[1]);
    for (int64_t tick = (report->from + step - 1) / step * step; tick <= report->to; tick += step) {
        char label[32];
        snprintf(label, sizeof label, "%.15g", (double)tick / pow(1000, unit));
        double x = left + pixel_of(timeline, tick);
        draw_line(out, x, TOP, x, timeline->bottom, "#e2e2e2");
        draw_line(out, x, timeline->bottom, x, timeline->bottom + 4, PATH_INK);
        draw_text(out, x, timeline->bottom + 15, "middle", label);
    }
    draw_line(out, left, timeline->bottom, left + timeline->path.width, timeline->bottom, PATH_INK);
    draw_text(out, left + timeline->path.width / 2.0, timeline->bottom + 35, "middle", titles[unit]);
}

void draw_frame(Timeline *timeline) {
    place_tracks(timeline);
    Legend legend = make_legend(timeline);
    begin_drawing(timeline->out, timeline->bottom + AXIS_HEIGHT + (legend.rows - 0.4) * LEGEND_ROW,
                  "A timeline of what each lane ran");
    draw_label(timeline, &timeline->path, "Critical path");
    for (uint32_t i = 0; i < timeline->report->rows.count; i++)
        if (!timeline->report->rows.at[i].is_hidden)
            draw_label(timeline, &timeline->rows[i].work, timeline->report->rows.at[i].label);
    draw_axis(timeline);
    draw_legend(timeline, &legend);
}
