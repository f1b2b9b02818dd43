/* Work time, speed-up and efficiency against the number of workers. */
#include "allocate.h"
#include "drawings.h"
#include "figures.h"
#include "output/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each array has room for every setting. */
typedef struct Curves {
    size_t series_count, point_count;
    Label *names;
    Series *series;
    Point *points;
} Curves;

/* The label without what changes along the curve. */
static Label curve_name(const Experiment *experiment, const Setting *setting) {
    Setting curve = *setting;
    curve.workers = setting->ranks ? setting->workers : 0;
    curve.ranks = 0;
    Label name = label_of(experiment, &curve);
    if (setting->ranks)
        snprintf(strchr(name.text, '\0'), sizeof name.text - strlen(name.text), " a rank");
    return name;
}

static void begin_curve(Curves *curves, Label name) {
    size_t curve = curves->series_count++;
    curves->names[curve] = name;
    curves->series[curve] = (Series){curves->names[curve].text, curves->points + curves->point_count, 0};
}

/* `y` varies as the inverse of the time. */
static Point rate_point(Figures figures, double y) {
    double work = figures.median.of[WORK_NS];
    return (Point){figures.threads, y, y * work / figures.most_ns, y * work / figures.least_ns};
}

static Point point_of(Figures figures, Drawing drawing) {
    if (drawing == TIME)
        return (Point){figures.threads, figures.median.of[WORK_NS], figures.least_ns, figures.most_ns};
    return rate_point(figures, drawing == SPEED_UP ? figures.speed_up : figures.efficiency);
}

/* The settings of one curve come in a row, by rising workers or ranks. */
static void collect_curves(Curves *curves, const Experiment *experiment, Drawing drawing) {
    double last_threads = NAN;
    for (size_t i = 0; i < experiment->setting_count; i++) {
        const Setting *setting = &experiment->settings[i];
        Figures figures = figures_of(experiment, setting);
        if (!is_timed(setting))
            continue;
        Label name = curve_name(experiment, setting);
        if (!(figures.threads > last_threads) ||
            strcmp(name.text, curves->names[curves->series_count - 1].text) != 0)
            begin_curve(curves, name);
        curves->points[curves->point_count++] = point_of(figures, drawing);
        curves->series[curves->series_count - 1].count++;
        last_threads = figures.threads;
    }
}

static double linear(double workers) {
    return workers;
}

static double whole(double workers) {
    return 1;
}

static Short format_efficiency(double share) {
    Short result;
    snprintf(result.text, sizeof result.text, "%.16s%%", format_number(100 * share).text);
    return result;
}

static void draw_curves(FILE *out, const Experiment *experiment, Drawing drawing, Plot plot) {
    size_t room = experiment->setting_count;
    Curves curves = {.names = allocated(calloc(room, sizeof(Label))),
                     .series = allocated(calloc(room, sizeof(Series))),
                     .points = allocated(calloc(room, sizeof(Point)))};
    collect_curves(&curves, experiment, drawing);
    plot.series = curves.series;
    plot.series_count = curves.series_count;
    plot.shaded_from = experiment->machine.usable_cpus;
    write_plot(out, &plot);
    free(curves.names);
    free(curves.series);
    free(curves.points);
}

void draw_time(FILE *out, const void *subject) {
    draw_curves(out, subject, TIME, (Plot){"Time of the work", "Workers", true, format_time, .ideal = NULL});
}

void draw_speed_up(FILE *out, const void *subject) {
    draw_curves(out, subject, SPEED_UP,
                (Plot){"Speed-up over ppe", "Workers", true, format_number, .ideal = linear});
}

void draw_efficiency(FILE *out, const void *subject) {
    draw_curves(out, subject, EFFICIENCY,
                (Plot){"Efficiency", "Workers", false, format_efficiency, .ideal = whole});
}
