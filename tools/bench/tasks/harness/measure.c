/* Turns runs of one form into a case's figure. */
#include "harness.h"
#include "metg.h"

#include "common/timing.h"

#include <math.h>

static const form *measured_form;
static const request *measured_request;
static trial latest_trial;

/* ---- Timing ---- */

static double time_once(trial work) {
    if (work.reset)
        work.reset();
    double start = wall_seconds();
    work.run();
    double elapsed = wall_seconds() - start;
    require(!work.check || work.check(), "wrong result");
    return elapsed;
}

static double repeat_for(trial work, double seconds) {
    enum { MOST_RUNS = 1 << 16 };
    static double times[MOST_RUNS];
    size_t runs = 0;
    double end = wall_seconds() + seconds;
    do
        times[runs++] = time_once(work);
    while (runs < MOST_RUNS && wall_seconds() < end);
    return median(times, runs);
}

double median_seconds(trial work, double seconds) {
    latest_trial = work;
    repeat_for(work, seconds / 2);
    return repeat_for(work, seconds);
}

void run_again(void) {
    time_once(latest_trial);
}

/* ---- Graphs ---- */

static double seconds_per_node(const request *r, double body_seconds) {
    graph.work = (int64_t)ceil(body_seconds / r->seconds_per_unit);
    trial work = {reset_graph, measured_form->run_graph, graph_is_right};
    return median_seconds(work, r->seconds) / (double)node_count();
}

static graph_speed speed_with_body(double body_seconds, const void *context) {
    const request *r = context;
    double granularity = seconds_per_node(r, body_seconds) * r->workers;
    return (graph_speed){granularity, (double)graph.work * r->seconds_per_unit / granularity};
}

static double metg_seconds(request each_point) {
    each_point.seconds /= 4;
    return find_metg(speed_with_body, &each_point, 150e-6);
}

/* ---- Fibonacci ---- */

static int fib_argument;
static int64_t fib_expected, fib_result;

static void run_fib(void) {
    fib_result = measured_form->fib(fib_argument);
}

static bool fib_is_right(void) {
    return fib_result == fib_expected;
}

/* Runs the first fib(n) that spawns the size asked for; it spawns fib(n + 1) - 1 tasks. */
static double seconds_per_fib_task(const request *r) {
    int64_t next = 1;
    for (; next - 1 < r->size; fib_argument++) {
        next += fib_expected;
        fib_expected = next - fib_expected;
    }
    return median_seconds((trial){NULL, run_fib, fib_is_right}, r->seconds) / (double)(next - 1);
}

/* ---- Loops ---- */

static loop_job job;

static void clear_loop_output(void) {
    for (int i = 0; i < job.count; i++)
        job.out[i] = 0;
}

static void run_loop(void) {
    if (measured_request->what->kind == PARALLEL_LOOP)
        measured_form->parallel_loop(&job);
    else
        measured_form->vector_loop(&job, measured_request);
}

static bool loop_is_right(void) {
    bool counts_repeats = measured_request->what->kind == PARALLEL_LOOP;
    int wrong = 0;
    for (int i = 0; i < job.count; i++)
        wrong += job.out[i] != (counts_repeats ? (float)job.repeats : 2 * job.in[i]);
    return wrong == 0;
}

/* A run repeats the loop, so that waking the workers and warming their caches count for little. */
static double seconds_per_loop(const request *r) {
    enum { ITEMS_PER_WORKER = 1 << 24, LEAST_REPEATS = 4, MOST_REPEATS = 500 };
    job.count = r->size;
    double fitting = (double)ITEMS_PER_WORKER * r->workers / job.count;
    job.repeats = (int)fmax(LEAST_REPEATS, fmin(MOST_REPEATS, fitting) / r->shrink);
    job.in = allocate((size_t)job.count, sizeof(float));
    job.out = allocate((size_t)job.count, sizeof(float));
    for (int i = 0; i < job.count; i++)
        job.in[i] = (float)(i + 1);
    return median_seconds((trial){clear_loop_output, run_loop, loop_is_right}, r->seconds) / job.repeats;
}

/* ---- The figure, in the unit that unit_of names ---- */

static double figure(const request *r) {
    switch (r->what->kind) {
    case GRAPH_COST:
        return 1e9 * seconds_per_node(r, r->what->body_seconds);
    case GRAPH_METG:
        return 1e6 * metg_seconds(*r);
    case GRAPH_EFFICIENCY:
        return 100 * speed_with_body(r->what->body_seconds, r).efficiency;
    case FIB:
        return 1e9 * seconds_per_fib_task(r);
    case PARALLEL_LOOP:
    case VECTOR_LOOP:
        return 1e6 * seconds_per_loop(r);
    default:
        return measured_form->own_case(r);
    }
}

measurement measure(const form *how, const request *r) {
    measured_form = how;
    measured_request = r;
    if (how->edges & r->what->edges)
        create_graph(r->what->shape, r->size, r->what->width ? r->what->width : r->workers);
    runtime.start(r);
    measurement result = {.figure = figure(r)};
    if (runtime.count_sharers && (suits_fewer_threads(r->what) || r->what->edges == BUILT_ONCE))
        result.sharers = runtime.count_sharers(r);
    if (runtime.stop)
        runtime.stop();
    return result;
}
