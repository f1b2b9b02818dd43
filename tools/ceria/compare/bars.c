/* The two plots that have a row for each setting, from the fastest to the slowest. */
#include "drawings.h"
#include "figures.h"
#include "output/axis.h"
#include "output/page.h"
#include "output/plot.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEFT = 28,
    RIGHT = PLOT_WIDTH - 30,
    TOP = 52,
    ROW = 34,
    BAR = 11,
    AXIS_ROOM = 28,
    FIGURE_ROOM = 56,
    PARTS = 3
};

/* A setting that takes more than this times the best is off the ranking's scale, unless it is second. */
#define FARTHEST 1.25

static double label_y(size_t row) {
    return TOP + (double)row * ROW + 9;
}

static double bar_y(size_t row) {
    return TOP + (double)row * ROW + 24;
}

static void begin_rows(FILE *out, const char *title, const Axis *axis, size_t rows, Short (*format)(double)) {
    double bottom = TOP + (double)rows * ROW;
    begin_drawing(out, PLOT_WIDTH, bottom + AXIS_ROOM, title);
    draw_title(out, title);
    /* Labels that have no room are left to every other tick. */
    double pitch = place_on(axis, axis->ticks[1]) - axis->from;
    int every =
        pitch < room_for_text(without_zeros(format(axis->ticks[axis->tick_count - 2])).text) + 8 ? 2 : 1;
    for (int i = 0; i < axis->tick_count; i++) {
        double x = place_on(axis, axis->ticks[i]);
        draw_line(out, x, TOP, x, bottom + 4, GRID_INK);
        if (i % every == 0)
            draw_text(out, x, bottom + 15, "middle",
                      axis->ticks[i] > 0 ? without_zeros(format(axis->ticks[i])).text : "0");
    }
    draw_line(out, LEFT, bottom, RIGHT, bottom, INK);
}

static void draw_label(FILE *out, const Experiment *experiment, const Setting *setting, size_t row,
                       Short figure) {
    draw_fitted_text(out, LEFT + 3, label_y(row), RIGHT - LEFT - FIGURE_ROOM,
                     label_of(experiment, setting).text);
    draw_text(out, PLOT_WIDTH - 4, label_y(row), "end", figure.text);
}

static void draw_runs(FILE *out, const Axis *axis, const Place *place, size_t row) {
    for (int i = 0; i < place->setting->sample_count; i++) {
        double ns = place->setting->samples[i].of[WORK_NS];
        if (ns <= axis->high)
            fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" fill=\"%s\" fill-opacity=\".6\"/>\n",
                    place_on(axis, ns), bar_y(row), page_colour(0));
    }
    if (place->ns <= axis->high)
        fprintf(out, "<path class=\"median\" d=\"M%.1f %.1fv14\" stroke=\"" INK "\" stroke-width=\"2\"/>\n",
                place_on(axis, place->ns), bar_y(row) - 7);
    if (place->most_ns > axis->high)
        fprintf(out, "<path d=\"M%d %.1fl8 4l-8 4z\" fill=\"%s\"/>\n", RIGHT + 6, bar_y(row) - 4,
                page_colour(0));
}

/* "+3.2%", or "12.6×". */
static Short format_lag(double ratio) {
    Short lag;
    snprintf(lag.text, sizeof lag.text, ratio < 2 ? "+%.16s" : "%.16s×",
             (ratio < 2 ? format_fine_percent(ratio - 1) : format_number(ratio)).text);
    return lag;
}

/* Its axis spans only the settings near the best, so that a few percent show. */
void draw_ranking(FILE *out, const void *subject) {
    Ranking ranking = rank_settings(subject, WORK_NS);
    double best = ranking.at[0].ns, least = best, most = best;
    double farthest = FARTHEST * ranking.at[ranking.count > 1].ns;
    for (size_t i = 0; i < ranking.count; i++) {
        least = fmin(least, ranking.at[i].least_ns);
        if (i <= 1 || ranking.at[i].ns <= FARTHEST * best)
            most = fmax(most, fmin(ranking.at[i].most_ns, farthest));
    }
    Axis axis = linear_axis(least, most, LEFT, RIGHT);
    begin_rows(out, "Time of the work, in each run", &axis, ranking.count, format_time);
    draw_text(out, PLOT_WIDTH / 2.0, TOP - 16, "middle", "● a run, | the median, ▸ off the scale");
    for (size_t i = 0; i < ranking.count; i++) {
        draw_label(out, subject, ranking.at[i].setting, i,
                   i == 0 ? format_time(best) : format_lag(ranking.at[i].ns / best));
        draw_runs(out, &axis, &ranking.at[i], i);
    }
    fputs("</svg>\n", out);
    free(ranking.at);
}

static void draw_box(FILE *out, double left, double right, double middle, int part) {
    fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", left,
            middle - BAR / 2.0, right - left, BAR,
            (const char *[PARTS]){page_colour(4), page_colour(0), "#b4b4b4"}[part]);
}

static void draw_key(FILE *out) {
    static const char *const names[PARTS] = {"Start-up", "Work", "The rest"};
    enum { SPACING = 100, Y = TOP - 16 };
    for (int part = 0; part < PARTS; part++) {
        draw_box(out, LEFT + part * SPACING, LEFT + part * SPACING + BAR, Y, part);
        draw_text(out, LEFT + part * SPACING + BAR + 6, Y, "start", names[part]);
    }
}

/* Where the part ends. A sum of medians may pass the median of the sums. */
static double end_of(const Experiment *experiment, const Setting *setting, int part) {
    Sample median = figures_of(experiment, setting).median;
    double work_end = median.of[START_NS] + median.of[WORK_NS];
    return (double[PARTS]){median.of[START_NS], work_end, fmax(work_end, median.of[TOTAL_NS])}[part];
}

void draw_breakdown(FILE *out, const void *subject) {
    Ranking ranking = rank_settings(subject, WORK_NS);
    double longest = 0;
    for (size_t i = 0; i < ranking.count; i++)
        longest = fmax(longest, end_of(subject, ranking.at[i].setting, PARTS - 1));
    Axis axis = linear_axis(0, longest, LEFT, RIGHT);
    begin_rows(out, "Time of the whole process", &axis, ranking.count, format_time);
    draw_key(out);
    for (size_t i = 0; i < ranking.count; i++) {
        const Setting *setting = ranking.at[i].setting;
        draw_label(out, subject, setting, i, format_time(figures_of(subject, setting).median.of[TOTAL_NS]));
        for (int part = 0; part < PARTS; part++)
            draw_box(out, place_on(&axis, part ? end_of(subject, setting, part - 1) : 0),
                     place_on(&axis, end_of(subject, setting, part)), bar_y(i), part);
    }
    fputs("</svg>\n", out);
    free(ranking.at);
}
