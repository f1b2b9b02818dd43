#include "study.h"

#include "output/page.h"
#include "output/plot.h"
#include "output/record.h"
#include "output/table.h"
#include "output/text.h"

#include <math.h>

enum { COLUMNS = 6, PLOTS = 2 };

typedef struct Outcome {
    const char *policy;
    int workers;
    double elapsed_ns, speed_up, efficiency, steals;
} Outcome;

static Outcome outcome_at(const Study *study, uint32_t index) {
    const Prediction *prediction = &study->predictions.at[index];
    int workers = study->workers.at[index % study->workers.count];
    double elapsed = fmax(1, (double)prediction->elapsed_ns);
    return (Outcome){study->policies.at[index / study->workers.count]->name,
                     workers,
                     (double)prediction->elapsed_ns,
                     prediction->work_ns / elapsed,
                     prediction->workers_ns / elapsed / workers,
                     (double)prediction->steals};
}

static double recorded_ns(const Study *study) {
    return (double)(study->run->trace.end - study->run->trace.start);
}

static void put_table(FILE *out, const Study *study, void (*put)(FILE *, const Table *)) {
    static const Column columns[COLUMNS] = {{"Policy", false, false},    {"Workers", true, false},
                                            {"Time", true, false},       {"Speed-up", true, false},
                                            {"Efficiency", true, false}, {"Steals", true, false}};
    Table table = {columns, COLUMNS, NULL, 0};
    for (uint32_t i = 0, policies = study->policies.count; i < study->predictions.count; i++) {
        Outcome outcome = outcome_at(study, i % policies * study->workers.count + i / policies);
        table_add(&table, "%s", outcome.policy);
        table_add(&table, "%d", outcome.workers);
        table_add(&table, "%s", format_time(outcome.elapsed_ns).text);
        table_add(&table, "%s", format_number(outcome.speed_up).text);
        table_add(&table, "%s", format_percent(outcome.efficiency).text);
        table_add(&table, "%.0f", outcome.steals);
    }
    put(out, &table);
    table_free(&table);
}

static void put_setting(FILE *out, const Study *study) {
    char *machine = describe_machine(&study->machine);
    fprintf(out, "Recorded in %s. Simulated: %s.\n", format_time(recorded_ns(study)).text, machine);
    free(machine);
}

void study_print(FILE *out, const void *subject) {
    const Study *study = subject;
    char *title = run_title(study->run);
    put_plain(out, title);
    free(title);
    putc('\n', out);
    put_setting(out, study);
    putc('\n', out);
    put_table(out, study, table_print);
}

static double as_many(double workers) {
    return workers;
}

void study_write_plots(FILE *out, const void *subject) {
    const Study *study = subject;
    uint32_t count = study->predictions.count, policies = study->policies.count, each = study->workers.count;
    Point *points = allocate(count, PLOTS * sizeof *points);
    Series *series = allocate(policies, PLOTS * sizeof *series);
    for (uint32_t i = 0; i < count; i++) {
        Outcome outcome = outcome_at(study, i);
        double values[PLOTS] = {fmax(1, outcome.elapsed_ns), outcome.speed_up > 0 ? outcome.speed_up : NAN};
        for (uint32_t plot = 0; plot < PLOTS; plot++) {
            points[plot * count + i] = (Point){outcome.workers, values[plot], values[plot], values[plot]};
            series[plot * policies + i / each] =
                (Series){outcome.policy, &points[plot * count + i - i % each], each};
        }
    }
    const Plot plots[PLOTS] = {
        {"Predicted time", "Workers", true, format_time, NULL, series, policies, 0},
        {"Predicted speed-up", "Workers", true, format_number, as_many, series + policies, policies, 0}};
    write_plots(out, plots, PLOTS);
    free(points);
    free(series);
}

void study_write_page(FILE *out, const void *subject) {
    const Study *study = subject;
    char *title = run_title(study->run);
    page_begin(out, title, "");
    free(title);
    fputs("<p>", out);
    put_setting(out, study);
    fputs("</p>\n<figure>\n", out);
    study_write_plots(out, study);
    fputs(
        "<figcaption>A simulation of the recorded graph. Speed-up is work / time.</figcaption>\n</figure>\n",
        out);
    put_table(out, study, table_write_html);
    page_end(out);
}

void study_write_csv(FILE *out, const void *subject) {
    const Study *study = subject;
    for (uint32_t i = 0; i < study->predictions.count; i++) {
        Outcome outcome = outcome_at(study, i);
        const Field record[] = {{"policy", outcome.policy, 0},
                                {"workers", NULL, outcome.workers},
                                {"predicted_ns", NULL, outcome.elapsed_ns},
                                {"speed_up", NULL, outcome.speed_up},
                                {"efficiency", NULL, outcome.efficiency},
                                {"steals", NULL, outcome.steals},
                                {"recorded_ns", NULL, recorded_ns(study)},
                                {0}};
        if (i == 0) {
            record_write_csv_keys(out, record);
            putc('\n', out);
        }
        record_write_csv(out, record);
        putc('\n', out);
    }
}
