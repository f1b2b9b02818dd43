/* Work time, speed-up and efficiency against the number of workers. */
#include "allocate.h"
#include "drawings.h"
#include "figures.h"
#include "output/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TIME, SPEED_UP, EFFICIENCY, PLOTS };

/* Each array has room for every setting. */
typedef struct Curves {
    size_t series_count, point_count;
    Label *names;
    Series *series[PLOTS];
    Point *points[PLOTS];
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
    for (int plot = 0; plot < PLOTS; plot++)
        curves->series[plot][curve] =
            (Series){curves->names[curve].text, curves->points[plot] + curves->point_count, 0};
}

/* `y` varies as the inverse of the time. */
static Point rate_point(Figures figures, double y) {
    double work = figures.median.of[WORK_NS];
    return (Point){figures.threads, y, y * work / figures.most_ns, y * work / figures.least_ns};
}

static void add_point(Curves *curves, Figures figures) {
    size_t point = curves->point_count++;
    curves->points[TIME][point] =
        (Point){figures.threads, figures.median.of[WORK_NS], figures.least_ns, figures.most_ns};
    curves->points[SPEED_UP][point] = rate_point(figures, figures.speed_up);
    curves->points[EFFICIENCY][point] = rate_point(figures, figures.efficiency);
    for (int plot = 0; plot < PLOTS; plot++)
        curves->series[plot][curves->series_count - 1].count++;
}

/* The settings of one curve come in a row, by rising workers or ranks. */
static bool collect_curves(Curves *curves, const Experiment *experiment) {
    bool has_workers = false;
    double last_threads = NAN;
    for (size_t i = 0; i < experiment->setting_count; i++) {
        const Setting *setting = &experiment->settings[i];
        Figures figures = figures_of(experiment, setting);
        if (setting->differing > 0 || !(figures.least_ns > 0))
            continue;
        Label name = curve_name(experiment, setting);
        if (!(figures.threads > last_threads) ||
            strcmp(name.text, curves->names[curves->series_count - 1].text) != 0)
            begin_curve(curves, name);
        add_point(curves, figures);
        last_threads = figures.threads;
        has_workers |= setting->workers > 0;
    }
    return has_workers;
}

static double linear(double workers) {
    return workers;
}

static double whole(double workers) {
    return 1;
}

static void write_curves(FILE *out, const Curves *curves, int cpus) {
    Plot plots[PLOTS] = {{"Time of the work", "Workers", true, format_time, .ideal = NULL},
                         {"Speed-up over ppe", "Workers", true, format_number, .ideal = linear},
                         {"Efficiency", "Workers", false, format_percent, .ideal = whole}};
    for (int plot = 0; plot < PLOTS; plot++) {
        plots[plot].series = curves->series[plot];
        plots[plot].series_count = curves->series_count;
        plots[plot].shaded_from = cpus;
    }
    fputs("<h2>Scaling</h2>\n<figure id=\"scaling\">\n", out);
    write_plots(out, plots, PLOTS);
    fprintf(
        out,
        "<figcaption>Medians, with bars from the fastest run to the slowest. Dashed lines are backends that "
        "have no workers to count, and a grey ground marks more workers than this machine's %d usable CPU%s. "
        "Settings that failed or differ are left out.</figcaption>\n</figure>\n",
        cpus, cpus == 1 ? "" : "s");
}

void write_scaling(FILE *out, const Experiment *experiment) {
    size_t room = experiment->setting_count;
    Curves curves = {.names = allocated(calloc(room, sizeof(Label)))};
    for (int plot = 0; plot < PLOTS; plot++) {
        curves.series[plot] = allocated(calloc(room, sizeof(Series)));
        curves.points[plot] = allocated(calloc(room, sizeof(Point)));
    }
    if (collect_curves(&curves, experiment))
        write_curves(out, &curves, experiment->machine.usable_cpus);
    for (int plot = 0; plot < PLOTS; plot++) {
        free(curves.series[plot]);
        free(curves.points[plot]);
    }
    free(curves.names);
}
