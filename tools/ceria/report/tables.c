/* The report's tables of figures, kinds and lanes, and the report in a terminal. */
#include "report.h"

#include "output/format.h"
#include "output/text.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_KINDS = 40, LONGEST_NAME = 48 };
enum { LANE_COLUMNS = 8, DMA_COLUMN = 3, STANDING_BY_COLUMN = 4, KIND_COLUMNS = 7 };

static double elapsed_of(const Report *report) {
    return (double)(report->to - report->from);
}

static void add_time(Table *table, double ns) {
    table_add(table, "%s", format_time(ns).text);
}

static void add_name(Table *table, const char *name, const char *suffix) {
    char *text = shortened(name, LONGEST_NAME);
    table_add(table, "%s%s", text, suffix);
    free(text);
}

static void add_figure(Table *table, const char *name, Short value, const char *meaning) {
    table_add(table, "%s", name);
    table_add(table, "%s", value.text);
    table_add(table, "%s", meaning);
}

static void add_path_figures(Table *table, const Report *report) {
    double work = (double)report->work_ns, path = (double)report->path_ns;
    if (is_narrowed(report)) {
        add_figure(table, "Critical path", format_time(path), "as much of it as lies in this part");
        return;
    }
    add_figure(table, "Critical path", format_time(path), "the time on any number of workers, at best");
    add_figure(table, "Bound", format_number(ratio(work, path)),
               "work / critical path: no speed-up is higher");
}

Table figure_table(const Report *report) {
    static const Column columns[] = {
        {"Figure", false, false}, {"Value", true, false}, {"Meaning", false, false}};
    Table table = {columns, 3, NULL, 0};
    double work = (double)report->work_ns;
    add_figure(&table, "Elapsed", format_time(elapsed_of(report)),
               is_narrowed(report) ? "the length of this part" : "from the first spawn to the last end");
    add_figure(&table, "Work", format_time(work), "the own time of tasks, transfers and the program");
    add_figure(&table, "Speed-up", format_number(ratio(work, elapsed_of(report))), "work / elapsed");
    add_path_figures(&table, report);
    if (report->dma_bytes > 0)
        add_figure(&table, "DMA", format_bytes(report->dma_bytes), "to and from local stores");
    if (report->flight_ns > 0)
        add_figure(&table, "DMA overlap",
                   format_percent(ratio((double)report->overlapped_flight_ns, (double)report->flight_ns)),
                   "of its time in flight, its SPE was at work");
    if (report->transfer_bytes > 0)
        add_figure(&table, "Transfers", format_bytes(report->transfer_bytes), "between memories");
    if (report->transfer_ns > 0)
        add_figure(&table, "Transfer overlap",
                   format_percent(ratio((double)report->overlapped_transfer_ns, (double)report->transfer_ns)),
                   report->has_gpus ? "of their time, a kernel was running"
                                    : "of their time, a task was running");
    return table;
}

Table lane_table(const Report *report) {
    static Column columns[LANE_COLUMNS] = {{"Lane", false, false},       {"Slices", true, false},
                                           {"Busy", true, false},        {"DMA", true, false},
                                           {"Standing by", true, false}, {"Idle", true, false},
                                           {"Idle share", true, false},  {"Steals", true, false}};
    columns[DMA_COLUMN].is_hidden = !colour_meaning(report, COLOUR_DMA);
    columns[STANDING_BY_COLUMN].is_hidden = !colour_meaning(report, COLOUR_STANDING_BY);
    Table table = {columns, LANE_COLUMNS, NULL, 0};
    FOR_EACH (row, report->rows) {
        if (row->is_hidden)
            continue;
        double busy = (double)row->busy_ns / row->lanes, dma = (double)row->dma_ns / row->lanes;
        double standing_by = (double)row->standing_by_ns / row->lanes;
        double idle = fmax(0, elapsed_of(report) - busy - dma - standing_by);
        add_name(&table, row->label, row->lanes > 1 ? " (mean)" : "");
        table_add(&table, "%.0f", (double)row->slices / row->lanes);
        add_time(&table, busy);
        add_time(&table, dma);
        add_time(&table, standing_by);
        add_time(&table, idle);
        table_add(&table, "%s", format_percent(ratio(idle, elapsed_of(report))).text);
        table_add(&table, "%.0f", (double)row->steals / row->lanes);
    }
    return table;
}

static void add_kind(Table *table, const Report *report, const Kind *kind) {
    add_name(table, kind->name, kind->suffix);
    table_add(table, "%" PRIu32, kind->count);
    add_time(table, (double)kind->work_ns);
    table_add(table, "%s", format_percent(ratio((double)kind->work_ns, (double)report->work_ns)).text);
    add_time(table, rint(ratio((double)kind->work_ns, kind->count)));
    add_time(table, (double)kind->longest_ns);
    add_time(table, (double)kind->path_ns);
}

Table kind_table(const Report *report) {
    static const Column columns[KIND_COLUMNS] = {
        {"Kind", false, false}, {"Count", true, false},   {"Work", true, false},       {"Share", true, false},
        {"Mean", true, false},  {"Longest", true, false}, {"On the path", true, false}};
    Table table = {columns, KIND_COLUMNS, NULL, 0};
    Kind rest = {.name = "all other kinds", .suffix = ""};
    for (uint32_t i = 0; i < report->kinds.count; i++) {
        const Kind *kind = report->by_work[i];
        if (kind->count == 0 && is_narrowed(report))
            continue;
        if (i < MOST_KINDS) {
            add_kind(&table, report, kind);
            continue;
        }
        rest.count += kind->count;
        rest.work_ns += kind->work_ns;
        rest.path_ns += kind->path_ns;
        rest.longest_ns = kind->longest_ns > rest.longest_ns ? kind->longest_ns : rest.longest_ns;
    }
    if (rest.count > 0)
        add_kind(&table, report, &rest);
    return table;
}

static void print_line(FILE *out, char *text) {
    put_plain(out, text);
    putc('\n', out);
    free(text);
}

static void print_table(FILE *out, Table table) {
    putc('\n', out);
    table_print(out, &table);
    table_free(&table);
}

void report_print(FILE *out, const void *subject) {
    const Report *report = subject;
    print_line(out, run_title(report->run));
    print_line(out, report_setting(report));
    char *conclusion = report_conclusion(report);
    fprintf(out, "\n%s", conclusion);
    free(conclusion);
    print_table(out, limit_table(report));
    print_table(out, figure_table(report));
    print_table(out, kind_table(report));
    print_table(out, lane_table(report));
}
