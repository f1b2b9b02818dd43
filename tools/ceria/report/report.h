/* What `ceria report` finds in a run, and the forms that it writes it in. Times are nanoseconds from the
 * start of the run, and every figure is that of the part in view. */
#ifndef CERIA_REPORT_REPORT_H
#define CERIA_REPORT_REPORT_H

#include "output/table.h"
#include "spans.h"

/* What keeps the run from going faster at some moment. */
typedef enum Limit {
    LIMIT_WORKERS,
    LIMIT_PATH,
    LIMIT_SPAWNER,
    LIMIT_KERNELS,
    LIMIT_TRANSFERS,
    LIMIT_BUILDS,
    LIMIT_SCHEDULING,
    LIMITS
} Limit;

typedef enum Colour {
    NAME_COLOURS = 6, /* the names with the most work have one each */
    COLOUR_OTHER = NAME_COLOURS,
    COLOUR_PROGRAM,
    COLOUR_IN,
    COLOUR_OUT,
    COLOUR_DMA,
    COLOUR_FLIGHT,
    COLOUR_BUILD,
    COLOUR_STANDING_BY,
    COLOUR_CURVE,
    FIRST_LIMIT_COLOUR,
    COLOURS = FIRST_LIMIT_COLOUR + LIMITS
} Colour;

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
    uint32_t first_lane, lanes;
    uint64_t slices, steals;
    int64_t busy_ns, dma_ns, standing_by_ns;
    bool has_dma, is_hidden;
} Row;

typedef struct Bar {
    int64_t start, end;
    uint32_t value;
} Bar;

/* In time order and in view, and none overlaps another. */
typedef ARRAY(Bar) Bars;

typedef struct Report {
    const Run *run;
    int64_t from, to;
    Spans spans;

    int64_t work_ns, path_ns;
    uint32_t tasks, tasks_not_run; /* in the whole run */
    bool has_gpus;
    double dma_bytes, transfer_bytes;

    ARRAY(Kind) kinds;
    const Kind **by_work;
    uint32_t *kind_of_node;
    ARRAY(Row) rows;
    uint32_t *row_of_lane;
    Bars path; /* each value is a span */

    /* From seats.c. */
    uint32_t seats;         /* how many tasks the CPUs can run at once */
    bool is_program_seated; /* the PPE's own work takes one of those */
    bool lacks_cpus;        /* there are more SPEs */
    Bars *standing_by;      /* for each lane */

    /* From overlap.c. */
    Bars *flights; /* for each lane: where it works while its DMA is in flight */
    int64_t flight_ns, overlapped_flight_ns;

    /* From limits.c. */
    double limit_ns[LIMITS]; /* they add up to the time in view */
    Bars limits;             /* each value is the greatest limit */
    Bars ready, busy;        /* tasks that could start; threads and GPUs at work */
    int64_t transfer_ns, overlapped_transfer_ns;
} Report;

/* The view ends where the run does, at the latest. */
Report report_make(const Run *run, int64_t from, int64_t to);
void report_free(Report *report);

/* Its steps. */
void find_seats(Report *report);
void find_flights(Report *report);
void find_limits(Report *report);

/* Adds the part that is in view, which may only lengthen the last bar. */
void add_bar(const Report *report, Bars *bars, Bar bar);

static inline int64_t time_in_view(const Report *report, int64_t start, int64_t end) {
    return later(0, earlier(end, report->to) - later(start, report->from));
}

static inline bool is_narrowed(const Report *report) {
    return report->to - report->from < report->run->trace.end - report->run->trace.start;
}

static inline double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static inline const Kind *kind_of(const Report *report, uint32_t node) {
    return &report->kinds.at[report->kind_of_node[node]];
}

/* Not so for an index space, since the path runs through only one of its indices. */
static inline bool is_critical(const Report *report, const Span *span) {
    return span->is_on_path && !report->run->graph.nodes.at[span->node].is_divisible;
}

const char *colour_text(int colour);
int colour_of(const Report *report, const Span *span);

/* What a colour stands for, or NULL if the timeline does not use it. */
const char *colour_meaning(const Report *report, int colour);

/* The limits, from the greatest to the least. */
void rank_limits(const Report *report, Limit ranked[LIMITS]);
const char *limit_name(Limit limit); /* such as "the workers" */

/* For free(): what ran, and on what; and the conclusion, with a sentence on each line. */
char *report_setting(const Report *report);
char *report_conclusion(const Report *report);

/* Each needs table_free. */
Table limit_table(const Report *report);
Table figure_table(const Report *report);
Table kind_table(const Report *report);
Table lane_table(const Report *report);

/* Each takes a Report. */
void report_print(FILE *out, const void *subject);
void report_write_page(FILE *out, const void *subject);
void report_write_timeline(FILE *out, const void *subject);
void report_write_dot(FILE *out, const void *subject);
void report_write_csv(FILE *out, const void *subject);

#endif
