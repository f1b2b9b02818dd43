/* Gives each moment of the run to what limited it.
 *
 * While more tasks could run than there are seats, the seats are the limit, and the moment is divided by what
 * they do. At any other moment, more workers would not have helped. It then goes to the chain: the span that
 * ended last, what that had waited for, and so on back to the start. */
#include "report.h"

/* What is going on, each of which is counted. */
typedef enum Counter {
    CPU_TASKS,
    SEATED_PROGRAM, /* the PPE's own work, if it takes a worker's seat */
    DMA_CALLS,
    KERNELS,
    TRANSFERS,
    BUILDS,
    READY_FOR_CPUS,
    READY_FOR_GPUS,
    WIDE_LAUNCHES, /* that have more indices than there are seats */
    /* The chain is at one place at a time. The first few are those of the limits. */
    CHAIN,
    CHAIN_AWAITS_CPU = CHAIN + LIMITS,
    CHAIN_AWAITS_OTHERS, /* it is queued on a device or one thread, or held by the window */
    COUNTERS
} Counter;

/* A change is a time, then a counter, then whether it rises. */
enum { CHANGE_BITS = 6 };
_Static_assert(2 * COUNTERS <= 1 << CHANGE_BITS, "a change has no room for its counter");

typedef struct Sweep {
    Report *report;
    ARRAY(uint64_t) changes;
    uint32_t counts[COUNTERS];
} Sweep;

static void count_between(Sweep *sweep, Counter counter, int64_t start, int64_t end) {
    start = later(start, sweep->report->from);
    end = earlier(end, sweep->report->to);
    if (start < end) {
        APPEND(sweep->changes, (uint64_t)start << CHANGE_BITS | counter << 1 | 1);
        APPEND(sweep->changes, (uint64_t)end << CHANGE_BITS | counter << 1);
    }
}

static const Node *node_of(const Report *report, const Span *span) {
    return &report->run->graph.nodes.at[span->node];
}

static bool is_on_cpu(const Report *report, const Span *span) {
    return is_cpu_lane(&report->run->trace.lanes.at[span->lane]);
}

/* The limit while the chain is in this span. */
static Limit limit_in(const Report *report, const Span *span) {
    if (span->activity == BUILDS_KERNEL)
        return LIMIT_BUILDS;
    NodeKind kind = node_of(report, span)->kind;
    if (span->activity == CALLS_DMA || kind == NODE_TRANSFER)
        return LIMIT_TRANSFERS;
    return kind == NODE_THREAD ? LIMIT_SPAWNER : is_on_cpu(report, span) ? LIMIT_PATH : LIMIT_KERNELS;
}

static void count_span(Sweep *sweep, const Span *span) {
    static const Counter counters[LIMITS] = {[LIMIT_PATH] = CPU_TASKS,
                                             [LIMIT_SPAWNER] = SEATED_PROGRAM,
                                             [LIMIT_KERNELS] = KERNELS,
                                             [LIMIT_TRANSFERS] = TRANSFERS,
                                             [LIMIT_BUILDS] = BUILDS};
    const Report *report = sweep->report;
    Counter counter = span->activity == CALLS_DMA ? DMA_CALLS : counters[limit_in(report, span)];
    if (counter != SEATED_PROGRAM || (span->lane == 0 && report->is_program_seated))
        count_between(sweep, counter, span->start, span->end);
}

/* A task is ready until its first span starts, and a launch goes on until its last has ended. */
static void count_tasks(Sweep *sweep) {
    const Report *report = sweep->report;
    const Graph *graph = &report->run->graph;
    struct {
        const Span *first;
        int64_t end;
    } *lives = allocate(graph->nodes.count, sizeof *lives);
    FOR_EACH (span, report->spans) {
        if (span->node == NONE || node_of(report, span)->kind != NODE_TASK)
            continue;
        if (!lives[span->node].first || span->start < lives[span->node].first->start)
            lives[span->node].first = span;
        lives[span->node].end = later(lives[span->node].end, span->end);
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const Span *first = lives[i].first;
        if (!first)
            continue;
        count_between(sweep, is_on_cpu(report, first) ? READY_FOR_CPUS : READY_FOR_GPUS, first->ready,
                      first->start);
        if (graph->nodes.at[i].is_divisible && graph->nodes.at[i].indices > report->seats)
            count_between(sweep, WIDE_LAUNCHES, first->start, lives[i].end);
    }
    free(lives);
}

static Counter chain_before(const Report *report, const Span *span) {
    const Node *node = node_of(report, span);
    bool has_one_thread = node->kind != NODE_TASK || is_pinned(&report->run->trace.tasks.at[node->task]);
    return is_on_cpu(report, span) && !has_one_thread ? CHAIN_AWAITS_CPU : CHAIN_AWAITS_OTHERS;
}

static void count_chain(Sweep *sweep) {
    const Report *report = sweep->report;
    const Span *span = NULL;
    FOR_EACH (other, report->spans)
        if (other->node != NONE && (!span || other->end > span->end))
            span = other;
    int64_t now = INT64_MAX;
    /* Clocks that disagree could make the causes go round in a circle. */
    for (uint32_t left = report->spans.count; span && left > 0; left--) {
        count_between(sweep, CHAIN + limit_in(report, span), span->start, earlier(now, span->end));
        count_between(sweep, chain_before(report, span), span->ready, earlier(now, span->start));
        now = earlier(now, span->ready);
        span = span->cause == NONE ? NULL : &report->spans.at[span->cause];
    }
}

/* A chain that waits for a device or one thread is held up by whatever runs meanwhile. */
static Limit limit_of_chain(const uint32_t *counts) {
    for (Limit limit = 0; limit < LIMITS; limit++)
        if (counts[CHAIN + limit])
            return limit;
    if (counts[CHAIN_AWAITS_CPU])
        return LIMIT_SCHEDULING;
    return counts[KERNELS]                         ? LIMIT_KERNELS
           : counts[BUILDS]                        ? LIMIT_BUILDS
           : counts[TRANSFERS] + counts[DMA_CALLS] ? LIMIT_TRANSFERS
           : counts[CPU_TASKS]                     ? LIMIT_PATH
                                                   : LIMIT_SCHEDULING;
}

static void count_interval(Sweep *sweep, int64_t start, int64_t end) {
    Report *report = sweep->report;
    const uint32_t *counts = sweep->counts;
    uint32_t seated = counts[CPU_TASKS] + counts[SEATED_PROGRAM] + counts[DMA_CALLS];
    uint32_t whole = 1, parts[LIMITS] = {0};
    if (counts[WIDE_LAUNCHES] ||
        (counts[READY_FOR_CPUS] && seated + counts[READY_FOR_CPUS] > report->seats)) {
        whole = seated > report->seats ? seated : report->seats;
        parts[LIMIT_WORKERS] = counts[CPU_TASKS];
        parts[LIMIT_SPAWNER] = counts[SEATED_PROGRAM];
        parts[LIMIT_TRANSFERS] = counts[DMA_CALLS];
        parts[LIMIT_SCHEDULING] = whole - seated;
    } else {
        parts[limit_of_chain(counts)] = 1;
    }
    Limit greatest = 0;
    for (Limit limit = 0; limit < LIMITS; limit++) {
        report->limit_ns[limit] += (double)(end - start) * parts[limit] / whole;
        greatest = parts[limit] > parts[greatest] ? limit : greatest;
    }
    add_bar(report, &report->limits, (Bar){start, end, greatest});
    if (counts[READY_FOR_CPUS] + counts[READY_FOR_GPUS])
        add_bar(report, &report->ready, (Bar){start, end, counts[READY_FOR_CPUS] + counts[READY_FOR_GPUS]});
    if (seated + counts[KERNELS])
        add_bar(report, &report->busy, (Bar){start, end, seated + counts[KERNELS]});
    if (counts[TRANSFERS]) {
        report->transfer_ns += end - start;
        report->overlapped_transfer_ns += counts[report->has_gpus ? KERNELS : CPU_TASKS] ? end - start : 0;
    }
}

static int compare_changes(const void *a, const void *b) {
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

void find_limits(Report *report) {
    Sweep sweep = {.report = report};
    FOR_EACH (span, report->spans)
        count_span(&sweep, span);
    count_tasks(&sweep);
    count_chain(&sweep);
    SORT(sweep.changes, compare_changes);
    int64_t now = report->from;
    FOR_EACH (change, sweep.changes) {
        int64_t time = (int64_t)(*change >> CHANGE_BITS);
        if (time > now)
            count_interval(&sweep, now, time);
        now = time;
        sweep.counts[*change % (1 << CHANGE_BITS) >> 1] += *change & 1 ? 1 : -1U;
    }
    if (report->to > now)
        count_interval(&sweep, now, report->to);
    free(sweep.changes.at);
}
