/* Adds up the run by kind and by lane. */
#include "report.h"

#include <string.h>

/* More lanes of one kind than the first are shown as at most the second number of bands. */
enum { MOST_SINGLE_LANES = 64, MOST_BANDS = 32 };

typedef enum Sort { ON_CPU, ON_GPU, POST, TRANSFER, SORTS } Sort;

void add_bar(const Report *report, Bars *bars, Bar bar) {
    Bar *last = bars->count ? &bars->at[bars->count - 1] : NULL;
    bar.start = later(bar.start, last ? last->end : report->from);
    bar.end = earlier(bar.end, report->to);
    if (bar.start >= bar.end)
        return;
    if (last && last->end == bar.start && last->value == bar.value)
        last->end = bar.end;
    else
        APPEND(*bars, bar);
}

static bool is_in_view(const Report *report, const Event *event) {
    int64_t start = event->start - report->run->trace.start, end = event->end - report->run->trace.start;
    return start < end ? time_in_view(report, start, end) > 0 : start >= report->from && start <= report->to;
}

static Kind new_kind(const char *name, Sort sort, NodeKind node_kind) {
    static const char *const suffixes[SORTS] = {"", " (GPU)", " (post)", " (transfer)"};
    int colour = sort != TRANSFER ? COLOUR_OTHER : strcmp(name, "download") == 0 ? COLOUR_OUT : COLOUR_IN;
    return (Kind){name, suffixes[sort], node_kind, colour, .latest_task = NONE};
}

/* `known` has each name's kinds, where 0, the program's, stands for none yet. */
static uint32_t find_kind(Report *report, const Node *node, uint32_t *known) {
    const Trace *trace = &report->run->trace;
    if (node->kind == NODE_THREAD || node->kind == NODE_JOIN)
        return 0;
    Sort sort = node->kind == NODE_TRANSFER                 ? TRANSFER
                : node->kind == NODE_POST                   ? POST
                : is_cpu_lane(&trace->lanes.at[node->lane]) ? ON_CPU
                                                            : ON_GPU;
    const Name *name =
        sort == TRANSFER ? trace->events.at[node->event].name : trace->tasks.at[node->task].name;
    uint32_t *kind = &known[(size_t)name->number * SORTS + sort];
    if (*kind == 0)
        *kind = APPEND(report->kinds, new_kind(name->text, sort, node->kind));
    return *kind;
}

/* A node's time in view. */
typedef struct Seen {
    int64_t work_ns, path_ns;
} Seen;

static int compare_bars(const void *first, const void *second) {
    const Bar *a = first, *b = second;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->value, b->value);
}

static int compare_ends(const void *first, const void *second) {
    const Bar *a = first, *b = second;
    return a->end != b->end ? ORDER(b->end, a->end) : ORDER(a->value, b->value);
}

/* The path has only a mean index of an index space, so each node gives it no more than its share, from the
 * node's last spans. */
static void find_path(Report *report, Seen *seen) {
    const Run *run = report->run;
    Bars bars = {0};
    FOR_EACH (span, report->spans)
        if (span->is_on_path)
            APPEND(bars, (Bar){span->start, span->end, (uint32_t)(span - report->spans.at)});
    SORT(bars, compare_ends);
    int64_t *given_ns = allocate(run->graph.nodes.count, sizeof *given_ns);
    FOR_EACH (bar, bars) {
        uint32_t node = report->spans.at[bar->value].node;
        bar->start = later(bar->start, bar->end - (run->path.share_ns[node] - given_ns[node]));
        given_ns[node] += bar->end - bar->start;
        seen[node].path_ns += time_in_view(report, bar->start, bar->end);
    }
    free(given_ns);
    SORT(bars, compare_bars);
    FOR_EACH (bar, bars)
        add_bar(report, &report->path, *bar);
    free(bars.at);
}

/* The caller frees it. */
static Seen *see_nodes(Report *report) {
    const Graph *graph = &report->run->graph;
    Seen *seen = allocate(graph->nodes.count, sizeof *seen);
    FOR_EACH (span, report->spans)
        if (span->activity == DOES_WORK)
            seen[span->node].work_ns += time_in_view(report, span->start, span->end);
    find_path(report, seen);
    /* Where a device's slices overlap, the spans have less than all the work. */
    for (uint32_t i = 0; i < graph->nodes.count && !is_narrowed(report); i++)
        seen[i] = (Seen){graph->nodes.at[i].work_ns, report->run->path.share_ns[i]};
    return seen;
}

/* A task's nodes are neighbours. */
static void count_node(Kind *kind, const Node *node, Seen seen) {
    bool is_new = node->task == NONE || node->task != kind->latest_task || node->kind == NODE_TRANSFER;
    kind->count += is_new;
    kind->latest_task = node->task;
    kind->latest_ns = (is_new ? 0 : kind->latest_ns) + seen.work_ns;
    kind->longest_ns = later(kind->latest_ns, kind->longest_ns);
    kind->work_ns += seen.work_ns;
    kind->path_ns += seen.path_ns;
}

static int compare_work(const void *first, const void *second) {
    const Kind *a = *(const Kind *const *)first, *b = *(const Kind *const *)second;
    return a->work_ns != b->work_ns ? ORDER(b->work_ns, a->work_ns) : ORDER(a, b);
}

static void colour_kinds(Report *report) {
    const char *names[NAME_COLOURS] = {NULL};
    for (uint32_t i = 0; i < report->kinds.count; i++) {
        Kind *kind = &report->kinds.at[report->by_work[i] - report->kinds.at];
        if (kind->colour != COLOUR_OTHER)
            continue;
        int colour = 0;
        while (colour < NAME_COLOURS && names[colour] && names[colour] != kind->name)
            colour++;
        if (colour < NAME_COLOURS)
            names[kind->colour = colour] = kind->name;
    }
}

static void count_kinds(Report *report) {
    const Graph *graph = &report->run->graph;
    uint32_t *known = allocate(graph->trace->name_count, SORTS * sizeof *known);
    Seen *seen = see_nodes(report);
    report->kind_of_node = allocate(graph->nodes.count, sizeof *report->kind_of_node);
    APPEND(report->kinds, (Kind){"the program", "", NODE_THREAD, COLOUR_PROGRAM, .latest_task = NONE});
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = &graph->nodes.at[i];
        uint32_t kind = report->kind_of_node[i] = find_kind(report, node, known);
        if (node->kind != NODE_JOIN && (seen[i].work_ns > 0 || !is_narrowed(report)))
            count_node(&report->kinds.at[kind], node, seen[i]);
        report->work_ns += seen[i].work_ns;
        report->path_ns += seen[i].path_ns;
    }
    free(seen);
    free(known);
    report->by_work = allocate(report->kinds.count, sizeof *report->by_work);
    for (uint32_t i = 0; i < report->kinds.count; i++)
        report->by_work[i] = &report->kinds.at[i];
    sort_array(report->by_work, report->kinds.count, sizeof *report->by_work, compare_work);
    colour_kinds(report);
}

/* "SPE 0" and "SPE 127" make "SPE 0–127". A device's lane loses the model's name, after the colon. */
static char *label_of(const Lane *first, const Lane *last) {
    const char *from = first->name->text, *to = last->name->text, *space = strrchr(to, ' ');
    if (first == last)
        return new_text("%.*s", (int)strcspn(from, first->kind == LANE_GPU ? ":" : ""), from);
    return new_text("%s–%s", from, space && strncmp(from, to, (size_t)(space - to)) == 0 ? space + 1 : to);
}

static void add_rows(Report *report, uint32_t first, uint32_t end) {
    const Lane *lanes = report->run->trace.lanes.at;
    uint32_t band = 1;
    while (end - first > MOST_SINGLE_LANES && band * MOST_BANDS < end - first)
        band *= 2;
    for (uint32_t lane = first; lane < end; lane += band) {
        uint32_t count = end - lane < band ? end - lane : band;
        uint32_t row = APPEND(
            report->rows, (Row){label_of(&lanes[lane], &lanes[lane + count - 1]), lane, count, .slices = 0});
        for (uint32_t i = 0; i < count; i++)
            report->row_of_lane[lane + i] = row;
    }
}

static void count_event(Report *report, const Event *event) {
    Row *row = &report->rows.at[report->row_of_lane[event->lane]];
    row->slices += event->category == EVENT_TASK || event->category == EVENT_TRANSFER;
    row->steals += event->category == EVENT_STEAL;
    row->has_dma |= event->category == EVENT_DMA || event->category == EVENT_DMA_WAIT;
    if (event->category == EVENT_DMA)
        report->dma_bytes += (double)event->amount;
    if (event->category == EVENT_TRANSFER)
        report->transfer_bytes += (double)event->amount;
}

static void count_rows(Report *report) {
    const Trace *trace = &report->run->trace;
    report->row_of_lane = allocate(report->spans.lanes, sizeof *report->row_of_lane);
    for (uint32_t first = 0, end = 1; first < trace->lanes.count; end++) {
        if (end == trace->lanes.count || trace->lanes.at[end].kind != trace->lanes.at[first].kind) {
            add_rows(report, first, end);
            first = end;
        }
    }
    uint32_t builds = trace->lanes.count;
    if (report->spans.first[builds] < report->spans.count)
        report->row_of_lane[builds] =
            APPEND(report->rows, (Row){new_text("Kernel builds"), builds, .lanes = 1});
    FOR_EACH (event, trace->events)
        if (is_in_view(report, event))
            count_event(report, event);
    FOR_EACH (span, report->spans) {
        Row *row = &report->rows.at[report->row_of_lane[span->lane]];
        int64_t ns = time_in_view(report, span->start, span->end);
        *(span->activity == CALLS_DMA ? &row->dma_ns : &row->busy_ns) += ns;
        row->slices += span->activity == BUILDS_KERNEL && ns > 0;
    }
    for (uint32_t lane = 0; lane < trace->lanes.count; lane++) {
        Row *row = &report->rows.at[report->row_of_lane[lane]];
        report->has_gpus |= trace->lanes.at[lane].kind == LANE_GPU;
        row->is_hidden = trace->lanes.at[lane].kind == LANE_THREAD && row->busy_ns == 0 && !row->has_dma;
    }
}

static void count_tasks(Report *report) {
    FOR_EACH (task, report->run->trace.tasks)
        report->tasks += !task->is_join;
    report->tasks_not_run = report->tasks;
    uint32_t latest = NONE;
    FOR_EACH (node, report->run->graph.nodes) {
        if (node->kind == NODE_TASK && node->task != latest) {
            report->tasks_not_run--;
            latest = node->task;
        }
    }
}

Report report_make(const Run *run, int64_t from, int64_t to) {
    Report report = {run, from, earlier(to, run->trace.end - run->trace.start), .spans = spans_find(run)};
    count_kinds(&report);
    count_rows(&report);
    count_tasks(&report);
    find_seats(&report);
    find_flights(&report);
    find_limits(&report);
    return report;
}

void report_free(Report *report) {
    for (uint32_t lane = 0; lane < report->run->trace.lanes.count; lane++) {
        free(report->standing_by[lane].at);
        free(report->flights[lane].at);
    }
    free(report->standing_by);
    free(report->flights);
    free(report->path.at);
    free(report->limits.at);
    free(report->ready.at);
    free(report->busy.at);
    spans_free(&report->spans);
    FOR_EACH (row, report->rows)
        free(row->label);
    free(report->rows.at);
    free(report->row_of_lane);
    free(report->kinds.at);
    free(report->by_work);
    free(report->kind_of_node);
}
