/* The report's three tables, in the terminal and on the page. */
#include "report.h"

#include "output/format.h"
#include "output/page.h"
#include "output/table.h"
#include "output/text.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_KINDS = 40, LONGEST_NAME = 48 };
enum { LANE_COLUMNS = 7, DMA_COLUMN = 3, KIND_COLUMNS = 7 };

static double elapsed_of(const Report *report) {
    return (double)(report->run->trace.end - report->run->trace.start);
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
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

static Table figure_table(const Report *report) {
    static const Column columns[] = {
        {"Figure", false, false}, {"Value", true, false}, {"Meaning", false, false}};
    Table table = {columns, 3, NULL, 0};
    double work = (double)report->work_ns, path = (double)report->run->path.length_ns;
    add_figure(&table, "Elapsed", format_time(elapsed_of(report)), "from the first spawn to the last end");
    add_figure(&table, "Work", format_time(work), "the own time of tasks, transfers and the program");
    add_figure(&table, "Critical path", format_time(path), "the time on any number of workers, at best");
    add_figure(&table, "Speed-up", format_number(ratio(work, elapsed_of(report))), "work / elapsed");
    add_figure(&table, "Bound", format_number(ratio(work, path)),
               "work / critical path: no speed-up is higher");
    if (report->dma_bytes > 0)
        add_figure(&table, "DMA", format_bytes(report->dma_bytes), "to and from local stores");
    if (report->transfer_bytes > 0)
        add_figure(&table, "Transfers", format_bytes(report->transfer_bytes), "between memories");
    return table;
}

static Table lane_table(const Report *report) {
    static Column columns[LANE_COLUMNS] = {
        {"Lane", false, false}, {"Slices", true, false},     {"Busy", true, false},  {"DMA", true, false},
        {"Idle", true, false},  {"Idle share", true, false}, {"Steals", true, false}};
    columns[DMA_COLUMN].is_hidden = report->dma_bytes == 0;
    Table table = {columns, LANE_COLUMNS, NULL, 0};
    FOR_EACH (row, report->rows) {
        if (row->is_hidden)
            continue;
        double busy = (double)row->busy_ns / row->lanes, dma = (double)row->dma_ns / row->lanes;
        double idle = fmax(0, elapsed_of(report) - busy - dma);
        add_name(&table, row->label, row->lanes > 1 ? " (mean)" : "");
        table_add(&table, "%.0f", (double)row->slices / row->lanes);
        add_time(&table, busy);
        add_time(&table, dma);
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

static Table kind_table(const Report *report) {
    static const Column columns[KIND_COLUMNS] = {
        {"Kind", false, false}, {"Count", true, false},   {"Work", true, false},       {"Share", true, false},
        {"Mean", true, false},  {"Longest", true, false}, {"On the path", true, false}};
    Table table = {columns, KIND_COLUMNS, NULL, 0};
    Kind rest = {.name = "all other kinds", .suffix = ""};
    for (uint32_t i = 0; i < report->kinds.count; i++) {
        const Kind *kind = report->by_work[i];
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

static void put_setting(FILE *out, const Report *report, void (*put)(FILE *, const char *)) {
    const Trace *trace = &report->run->trace;
    fprintf(out, "%" PRIu32 " task%s", report->tasks, report->tasks == 1 ? "" : "s");
    if (report->tasks_not_run > 0)
        fprintf(out, " (%" PRIu32 " skipped or empty)", report->tasks_not_run);
    fputs(" on ", out);
    put(out, trace->backend ? trace->backend->text : "an unnamed backend");
    if (trace->workers > 0)
        fprintf(out, " with %d worker%s", trace->workers, trace->workers == 1 ? "" : "s");
    fputs(trace->policy ? ", policy " : "", out);
    put(out, trace->policy ? trace->policy->text : "");
    fputs(trace->simulated ? ". Simulated: " : "", out);
    put(out, trace->simulated ? trace->simulated->text : "");
    fputs(".\n", out);
}

static void put_table(FILE *out, const char *before, Table table, void (*put)(FILE *, const Table *)) {
    fputs(before, out);
    put(out, &table);
    table_free(&table);
}

void report_print(FILE *out, const void *subject) {
    const Report *report = subject;
    char *title = run_title(report->run);
    put_plain(out, title);
    free(title);
    putc('\n', out);
    put_setting(out, report, put_plain);
    put_table(out, "\n", figure_table(report), table_print);
    put_table(out, "\n", kind_table(report), table_print);
    put_table(out, "\n", lane_table(report), table_print);
}

void report_write_page(FILE *out, const void *subject) {
    const Report *report = subject;
    char *title = run_title(report->run);
    page_begin(out, title,
               "p{margin:0;overflow-wrap:anywhere}\n.tables{display:flex;flex-wrap:wrap;gap:0 28px}\n"
               ".tables h2{margin-top:16px}\n");
    free(title);
    fputs("<p>", out);
    put_setting(out, report, put_html);
    fputs("</p>\n<figure>\n", out);
    report_write_timeline(out, report);
    fputs("<figcaption>What each lane ran. The top row repeats the work on the critical path. Work too short "
          "to "
          "draw becomes a bar, as high as its share of the time.</figcaption>\n"
          "</figure>\n<div class=\"tables\">\n",
          out);
    put_table(out, "<section>\n<h2>Work and critical path</h2>\n", figure_table(report), table_write_html);
    put_table(out, "<h2>Time by kind</h2>\n", kind_table(report), table_write_html);
    put_table(out, "</section>\n<section>\n<h2>Time by lane</h2>\n", lane_table(report), table_write_html);
    fputs("</section>\n</div>\n", out);
    page_end(out);
}
