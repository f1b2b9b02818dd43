#include "plot.h"

#include "axis.h"
#include "page.h"
#include "text.h"

#include <math.h>
#include <string.h>

enum {
    TOP = 32,
    BOTTOM = 282,
    LEFT_MARGIN = 64,
    RIGHT_MARGIN = 16,
    INSET = 18, /* keeps the first and last markers off the frame */
    TICK = 4,
    LEGEND_TOP = BOTTOM + 66,
    LEGEND_ROW = 20,
    LEGEND_KEY = 26,
    LEGEND_GAP = 6,
};

#define GUIDE_STYLE "stroke=\"#888\" stroke-dasharray=\"1.5 3.5\" stroke-width=\"1.3\""

void begin_drawing(FILE *out, int width, double height, const char *description) {
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%d\" height=\"%.0f\" "
            "viewBox=\"0 0 %d %.0f\" font-family=\"Helvetica,Arial,sans-serif\" font-size=\"13\" fill=\"" INK
            "\" aria-label=\"",
            width, height, width, height);
    put_html(out, description);
    fputs("\">\n", out);
}

void draw_text(FILE *out, double x, double y, const char *anchor, const char *text) {
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" dy=\".35em\" text-anchor=\"%s\">", x, y, anchor);
    put_html(out, text);
    fputs("</text>\n", out);
}

void draw_fitted_text(FILE *out, double x, double y, double room, const char *text) {
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" dy=\".35em\"", x, y);
    if (room_for_text(text) > room)
        fprintf(out, " textLength=\"%.0f\" lengthAdjust=\"spacingAndGlyphs\"", room);
    putc('>', out);
    put_html(out, text);
    fputs("</text>\n", out);
}

void draw_title(FILE *out, const char *title) {
    fputs("<g font-weight=\"bold\" font-size=\"14\">", out);
    draw_text(out, PLOT_WIDTH / 2.0, TOP - 20, "middle", title);
    fputs("</g>\n", out);
}

double room_for_text(const char *text) {
    return 7.5 * (double)strlen(text);
}

void draw_line(FILE *out, double x1, double y1, double x2, double y2, const char *colour) {
    fprintf(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1, y1, x2, y2, colour);
}

/* Shapes tell series apart in print, and where the colours repeat. */
static void draw_marker(FILE *out, double x, double y, size_t series) {
    static const char *const shapes[] = {"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.6-3.6h7.2v7.2h-7.2z",
                                         "m0-5l4.8 8.4h-9.6z", "m0-5l5 5l-5 5l-5-5z", "m0 5l4.8-8.4h-9.6z"};
    fprintf(out, "<path class=\"marker\" d=\"M%.1f %.1f%s\" fill=\"%s\"/>\n", x, y,
            shapes[series % (sizeof shapes / sizeof *shapes)], page_colour(series));
}

static bool is_level(const Series *series) {
    return series->count == 1 && isnan(series->points[0].x);
}

static void draw_stroke(FILE *out, double x1, double x2, double y, size_t series, bool is_dashed) {
    fprintf(out, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"%s\" stroke-width=\"1.7\"%s/>\n", x1, y, x2,
            page_colour(series), is_dashed ? " stroke-dasharray=\"7 4\"" : "");
}

typedef struct Frame {
    double left, right;
    Axis x, y;
} Frame;

static void draw_series(FILE *out, const Frame *frame, const Series *series, size_t number) {
    const Point *end = series->points + series->count;
    if (is_level(series)) {
        if (!isnan(series->points->y))
            draw_stroke(out, frame->left, frame->right, place_on(&frame->y, series->points->y), number, true);
        return;
    }
    fprintf(out, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"1.7\" points=\"", page_colour(number));
    for (const Point *point = series->points; point < end; point++)
        if (!isnan(point->y))
            fprintf(out, "%.1f,%.1f ", place_on(&frame->x, point->x), place_on(&frame->y, point->y));
    fputs("\"/>\n", out);
    for (const Point *point = series->points; point < end; point++) {
        if (isnan(point->y))
            continue;
        double x = place_on(&frame->x, point->x);
        fprintf(out, "<path d=\"M%.1f %.1fh6m-3 0V%.1fm-3 0h6\" fill=\"none\" stroke=\"%s\"/>\n", x - 3,
                place_on(&frame->y, point->low), place_on(&frame->y, point->high), page_colour(number));
        draw_marker(out, x, place_on(&frame->y, point->y), number);
    }
}

/* Ticks at both ends, and at the powers of two between that leave room for their labels. */
static Axis count_axis(double least, double most, double from, double to) {
    enum { LABEL_ROOM = 26 };
    if (least == most)
        return (Axis){true, least / 2, most * 2, from, to, 1, {least}};
    Axis axis = {true, least, most, from, to, 1, {least}};
    for (int power = 0; ldexp(1, power) < most && axis.tick_count < MOST_TICKS - 1; power++) {
        double place = place_on(&axis, ldexp(1, power));
        if (place - place_on(&axis, axis.ticks[axis.tick_count - 1]) >= LABEL_ROOM &&
            to - place >= LABEL_ROOM)
            axis.ticks[axis.tick_count++] = ldexp(1, power);
    }
    axis.ticks[axis.tick_count++] = most;
    return axis;
}

/* fmin and fmax pass over a NAN. */
static Frame frame_for(const Plot *plot, double left, double right) {
    double least_x = NAN, most_x = NAN, least_y = NAN, most_y = NAN;
    for (const Series *series = plot->series; series < plot->series + plot->series_count; series++) {
        for (const Point *point = series->points; point < series->points + series->count; point++) {
            least_x = fmin(least_x, point->x);
            most_x = fmax(most_x, point->x);
            least_y = fmin(least_y, is_level(series) ? point->y : point->low);
            most_y = fmax(most_y, is_level(series) ? point->y : point->high);
        }
    }
    Frame frame = {left, right,
                   .x = count_axis(fmax(least_x, 1), fmax(most_x, 1), left + INSET, right - INSET)};
    if (plot->ideal) {
        least_y = fmin(least_y, plot->ideal(frame.x.low));
        most_y = fmax(most_y, plot->ideal(frame.x.high));
    }
    if (!(least_y > 0))
        least_y = fmin(most_y, 1);
    frame.y = plot->is_logarithmic ? logarithmic_axis(least_y, fmax(most_y, least_y), BOTTOM, TOP)
                                   : linear_axis(least_y, most_y, BOTTOM, TOP);
    return frame;
}

static void draw_frame(FILE *out, const Frame *frame, const Plot *plot) {
    for (int i = 0; i < frame->y.tick_count; i++) {
        double y = place_on(&frame->y, frame->y.ticks[i]);
        draw_line(out, frame->left, y, frame->right, y, GRID_INK);
        draw_line(out, frame->left - TICK, y, frame->left, y, INK);
        draw_text(out, frame->left - 2 * TICK, y, "end", without_zeros(plot->format(frame->y.ticks[i])).text);
    }
    for (int i = 0; i < frame->x.tick_count; i++) {
        double x = place_on(&frame->x, frame->x.ticks[i]);
        draw_line(out, x, BOTTOM, x, BOTTOM + TICK, INK);
        draw_text(out, x, BOTTOM + 15, "middle", without_zeros(format_number(frame->x.ticks[i])).text);
    }
    fprintf(out, "<path d=\"M%.1f %dV%dH%.1f\" fill=\"none\" stroke=\"" INK "\"/>\n", frame->left, TOP,
            BOTTOM, frame->right);
    draw_text(out, (frame->left + frame->right) / 2, BOTTOM + 35, "middle", plot->x_title);
    draw_title(out, plot->title);
}

static void draw_plot(FILE *out, const Plot *plot) {
    Frame frame = frame_for(plot, LEFT_MARGIN, PLOT_WIDTH - RIGHT_MARGIN);
    if (plot->shaded_from > 0 && plot->shaded_from < frame.x.ticks[frame.x.tick_count - 1]) {
        double from = fmax(place_on(&frame.x, plot->shaded_from), frame.left);
        fprintf(out, "<path d=\"M%.1f %dH%.1fV%dH%.1fz\" fill=\"#88888818\"/>\n", from, TOP, frame.right,
                BOTTOM, from);
    }
    draw_frame(out, &frame, plot);
    if (plot->ideal)
        fprintf(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" " GUIDE_STYLE "/>\n", frame.x.from,
                place_on(&frame.y, plot->ideal(frame.x.low)), frame.x.to,
                place_on(&frame.y, plot->ideal(frame.x.high)));
    for (size_t i = 0; i < plot->series_count; i++)
        draw_series(out, &frame, &plot->series[i], i);
}

static size_t legend_columns(const Plot *plot) {
    double widest = room_for_text("ideal");
    for (size_t i = 0; i < plot->series_count; i++)
        widest = fmax(widest, room_for_text(plot->series[i].name));
    return (size_t)fmax(1, (PLOT_WIDTH - RIGHT_MARGIN) / (LEGEND_KEY + 2 * LEGEND_GAP + widest));
}

/* The last is the guide's. */
static size_t legend_entries(const Plot *plot) {
    return plot->series_count + (plot->ideal != NULL);
}

static void draw_legend(FILE *out, const Plot *plot) {
    size_t columns = legend_columns(plot);
    double width = (double)(PLOT_WIDTH - RIGHT_MARGIN) / (double)columns;
    for (size_t i = 0; i < legend_entries(plot); i++) {
        size_t row = i / columns;
        double x = RIGHT_MARGIN + (double)(i % columns) * width, y = LEGEND_TOP + (double)row * LEGEND_ROW;
        const Series *series = i < plot->series_count ? &plot->series[i] : NULL;
        if (series)
            draw_stroke(out, x, x + LEGEND_KEY, y, i, is_level(series));
        else
            fprintf(out, "<path d=\"M%.1f %.1fh%d\" " GUIDE_STYLE "/>\n", x, y, LEGEND_KEY);
        if (series && !is_level(series))
            draw_marker(out, x + LEGEND_KEY / 2.0, y, i);
        draw_fitted_text(out, x + LEGEND_KEY + LEGEND_GAP, y, width - LEGEND_KEY - LEGEND_GAP,
                         series ? series->name : "ideal");
    }
}

static double height_of(const Plot *plot) {
    return LEGEND_TOP +
           (ceil((double)legend_entries(plot) / (double)legend_columns(plot)) - 0.4) * LEGEND_ROW;
}

void write_plots(FILE *out, const Plot *plots, size_t count) {
    double height = 0;
    for (size_t i = 0; i < count; i++)
        height = fmax(height, height_of(&plots[i]));
    begin_drawing(out, (int)count * PLOT_WIDTH, height, plots->title);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "<g transform=\"translate(%zu)\">\n", i * PLOT_WIDTH);
        draw_plot(out, &plots[i]);
        draw_legend(out, &plots[i]);
        fputs("</g>\n", out);
    }
    fputs("</svg>\n", out);
}

void write_plot(FILE *out, const void *subject) {
    write_plots(out, subject, 1);
}
