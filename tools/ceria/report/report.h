/* What `ceria report` finds in a run, and the forms that it writes it in. */
#ifndef CERIA_REPORT_REPORT_H
#define CERIA_REPORT_REPORT_H

#include "trace/run.h"

/* The names with the most work have a colour each. */
enum { NAME_COLOURS = 6, COLOUR_OTHER = NAME_COLOURS, COLOUR_PROGRAM, COLOUR_IN, COLOUR_OUT, COLOURS };

/* The nodes of one name and one sort, such as a task's runs on a GPU. */
typedef struct Kind {
    const char *name, *suffix;
    NodeKind node_kind;
    int colour;
    uint32_t count;
    int64_t work_ns, longest_ns, path_ns;
    uint32_t latest_task; /* while they are counted */
    int64_t latest_ns;
} Kind;

/* A lane or, where there are many, a band of them. The figures are sums. */
typedef struct Row {
    char *label;
    uint32_t lanes;
    uint64_t slices, steals;
    int64_t busy_ns, dma_ns;
    bool has_dma, is_hidden;
} Row;

typedef struct Report {
    const Run *run;
    int64_t from, to; /* what the timeline and the graph show, from the start of the run */

    int64_t work_ns;
    uint32_t tasks, tasks_not_run;
    double dma_bytes, transfer_bytes;

    ARRAY(Kind) kinds;
    const Kind **by_work;
    uint32_t *kind_of_node;
    ARRAY(Row) rows;
    uint32_t *row_of_lane;
} Report;

/* It shows the whole run. */
Report report_make(const Run *run);
void report_free(Report *report);

static inline const Kind *kind_of(const Report *report, uint32_t node) {
    return &report->kinds.at[report->kind_of_node[node]];
}

const char *colour_text(int colour);

/* Each takes a Report. */
void report_print(FILE *out, const void *subject);
void report_write_page(FILE *out, const void *subject);
void report_write_timeline(FILE *out, const void *subject);
void report_write_dot(FILE *out, const void *subject);
void report_write_csv(FILE *out, const void *subject);

#endif
