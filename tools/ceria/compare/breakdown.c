/* A bar for each setting: start-up, work, and the rest of the process's life. */
#include "drawings.h"
#include "figures.h"
#include "output/axis.h"
#include "output/page.h"
#include "output/plot.h"

#include <math.h>

enum { RIGHT = DRAWING_WIDTH - 40, TOP = 28, ROW = 20, BAR = 13, AXIS_ROOM = 28, PARTS = 3 };

static const char *part_colour(int part) {
    return (const char *[PARTS]){page_colour(4), page_colour(0), "#d0d0d0"}[part];
}

static void draw_box(FILE *out, double left, double right, double middle, int part) {
    fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", left,
            middle - BAR / 2.0, right - left, BAR, part_colour(part));
}

static void draw_key(FILE *out, double left) {
    static const char *const names[PARTS] = {"Start-up", "Work", "The rest of the process"};
    enum { SPACING = 100 };
    for (int part = 0; part < PARTS; part++) {
        draw_box(out, left + part * SPACING, left + part * SPACING + BAR, BAR, part);
        draw_text(out, left + part * SPACING + BAR + 6, BAR, "start", names[part]);
    }
}

/* Where each part ends. A sum of medians may pass the median of the sums. False if it gets no bar. */
static bool find_ends(const Experiment *experiment, const Setting *setting, double ends[PARTS]) {
    Sample median = figures_of(experiment, setting).median;
    ends[0] = median.of[START_NS];
    ends[1] = ends[0] + median.of[WORK_NS];
    ends[2] = fmax(ends[1], median.of[TOTAL_NS]);
    return setting->differing == 0 && !isnan(ends[0]);
}

static void draw_bars(FILE *out, const Experiment *experiment, const Axis *axis) {
    double y = TOP + ROW / 2.0, ends[PARTS];
    for (size_t i = 0; i < experiment->setting_count; i++) {
        if (!find_ends(experiment, &experiment->settings[i], ends))
            continue;
        draw_text(out, axis->from - 8, y, "end", label_of(experiment, &experiment->settings[i]).text);
        for (int part = 0; part < PARTS; part++)
            draw_box(out, place_on(axis, part ? ends[part - 1] : 0), place_on(axis, ends[part]), y, part);
        y += ROW;
    }
}

void write_breakdown(FILE *out, const Experiment *experiment) {
    double longest = 0, left = 0, bottom = TOP, ends[PARTS];
    for (size_t i = 0; i < experiment->setting_count; i++) {
        if (find_ends(experiment, &experiment->settings[i], ends)) {
            longest = fmax(longest, ends[PARTS - 1]);
            left = fmax(left, room_for_text(label_of(experiment, &experiment->settings[i]).text) + 8);
            bottom += ROW;
        }
    }
    if (longest == 0)
        return;
    fputs("<h2>Where the time goes</h2>\n<figure id=\"breakdown\">\n", out);
    begin_drawing(out, bottom + AXIS_ROOM, "Start-up, work and the rest, for each setting");
    Axis axis = linear_axis(longest, fmin(left, RIGHT / 2.0), RIGHT);
    for (int i = 0; i < axis.tick_count; i++) {
        double x = place_on(&axis, axis.ticks[i]);
        draw_line(out, x, TOP, x, bottom + 4, i ? "#e6e6e6" : "#1a1a1a");
        draw_text(out, x, bottom + 15, "middle", i ? without_zeros(format_time(axis.ticks[i])).text : "0");
    }
    draw_key(out, axis.from);
    draw_bars(out, experiment, &axis);
    fputs("</svg>\n<figcaption>Start-up opens the manager and builds kernels. The work runs from the first "
          "task "
          "to the last wait. The rest is loading, the program's own input and output, and closing."
          "</figcaption>\n</figure>\n",
          out);
}
