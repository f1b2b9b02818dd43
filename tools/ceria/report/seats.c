/* No more threads run at once than there are CPUs, and the PPE counts as one. So an SPE may have to stand by,
 * which is no idleness: its CPU is in use. */
#include "report.h"

/* For a trace that does not say: the PPE runs a task that could run anywhere only in an SPE's place. */
static uint32_t infer_cpus(const Report *report, uint32_t spes) {
    const Graph *graph = &report->run->graph;
    if (spes == 0)
        return 1;
    FOR_EACH_SPAN(span, &report->spans, 0) {
        const Node *node = &graph->nodes.at[span->node];
        if (node->kind == NODE_TASK && !graph->trace->tasks.at[node->task].place)
            return spes;
    }
    return spes + 1;
}

static void stand_by(Report *report, uint32_t lane, int64_t start, int64_t end) {
    add_bar(report, &report->standing_by[lane], (Bar){start, end, 0});
    report->rows.at[report->row_of_lane[lane]].standing_by_ns += time_in_view(report, start, end);
}

static void stand_by_unless_busy(Report *report, uint32_t lane, int64_t start, int64_t end) {
    const Spans *spans = &report->spans;
    for (uint32_t i = span_after(spans, lane, start); i < spans->first[lane + 1] && spans->at[i].start < end;
         i++) {
        stand_by(report, lane, start, spans->at[i].start);
        start = spans->at[i].end;
    }
    stand_by(report, lane, start, end);
}

static void take_turns(Report *report, uint32_t lane, uint32_t other) {
    FOR_EACH_SPAN(span, &report->spans, other)
    stand_by_unless_busy(report, lane, span->start, span->end);
}

/* The emulated Cell's SPEs all stay awake, and the system shares the CPUs among them. */
static bool has_turns(const Trace *trace) {
    return trace->simulated || !trace->backend || strcmp(trace->backend->text, "cell") != 0;
}

void find_seats(Report *report) {
    const Trace *trace = &report->run->trace;
    uint32_t spes = 0, remote_spes = 0, seat = 0;
    FOR_EACH (lane, trace->lanes)
        *(lane->rank == 0 ? &spes : &remote_spes) += lane->kind == LANE_SPE;
    uint32_t cpus = trace->cpus ? (uint32_t)trace->cpus : infer_cpus(report, spes);
    report->seats = (uint32_t)later(earlier(spes, cpus), 1) + remote_spes;
    report->is_program_seated = spes == 0 || spes >= cpus;
    report->lacks_cpus = spes > cpus;
    report->standing_by = allocate(report->spans.lanes, sizeof *report->standing_by);
    for (uint32_t lane = 0; lane < trace->lanes.count && has_turns(trace); lane++) {
        if (trace->lanes.at[lane].kind != LANE_SPE || trace->lanes.at[lane].rank != 0)
            continue;
        if (++seat > cpus) {
            stand_by_unless_busy(report, lane, report->from, report->to);
        } else if (seat == cpus) {
            take_turns(report, lane, 0);
            take_turns(report, 0, lane);
        }
    }
}
