/* The shapes on Ceria, through its public API and with its default settings. */
#include "ceria.h"

#include <ceria/task.h>

CE_EXTERN_TASK(add_one);
CE_EXTERN_TASK(twice_whole);
CE_EXTERN_TASK(twice_sliced);
CE_EXTERN_TASK(fib_task);

TaskManager *manager;
static HTask *handles; /* by cell */

void require_ok(ce_status status) {
    if (status != CE_OK)
        require(false, ce_error(manager));
}

TaskManager *open_manager(int workers) {
    TaskManager *opened;
    require_ok(ce_open(&opened, &(ce_options){.backend = "spe", .workers = workers}));
    return opened;
}

static void start(const request *r) {
    manager = open_manager(r->threads);
    handles = allocate(graph.cell_count + 1, sizeof *handles);
}

static void stop(void) {
    TaskManager *closing = manager;
    manager = NULL;
    require_ok(ce_close(closing));
}

/* ---- Graphs ---- */

static int node_on_host(SchedTask *s, void *rbuf, void *wbuf) {
    count_task();
    run_node(unpack_node(ce_get_param(s, 0)));
    return 0;
}
CE_DEFINE_HOST_TASK(node_on_host);

static int node_on_buffers(SchedTask *s, void *rbuf, void *wbuf) {
    count_task();
    node n = unpack_node(ce_get_param(s, 0));
    bool inputs_are_fresh = true;
    for (int i = 0; i < ce_get_input_count(s); i++)
        inputs_are_fresh &= is_fresh_input(n, ce_get_input(s, rbuf, i));
    write_output(n, inputs_are_fresh, ce_get_output(s, wbuf, 0));
    return 0;
}
CE_DEFINE_CPU_TASK(node_on_buffers);

static inline HTask create_node(const ce_definition *definition, node n) {
    HTask t = ce_create_task(manager, definition);
    ce_set_param(t, 0, pack_node(n));
    return t;
}

static void run_independent(void) {
    FOR_EACH_NODE (n)
        ce_spawn(create_node(CE_TASK(node_on_host), n));
    require_ok(ce_wait_all(manager));
}

static void run_explicit(void) {
    node parents[MOST_WORKERS];
    FOR_EACH_NODE (n) {
        HTask t = create_node(CE_TASK(node_on_host), n);
        for (int i = 0, count = list_parents(n, parents); i < count; i++)
            ce_wait_for(t, handles[cell_index(parents[i])]);
        handles[cell_index(n)] = t;
        ce_spawn(t);
    }
    require_ok(ce_wait_all(manager));
}

static void spawn_inferred(const void *unused) {
    node inputs[MOST_WORKERS];
    FOR_EACH_NODE (n) {
        HTask t = create_node(CE_TASK(node_on_buffers), n);
        for (int i = 0, count = list_inputs(n, inputs); i < count; i++)
            ce_set_input(t, (size_t)i, cell_of(inputs[i]), sizeof(cell));
        ce_set_output(t, 0, cell_of(n), sizeof(cell));
        ce_spawn(t);
    }
}

static void run_inferred(void) {
    spawn_inferred(NULL);
    require_ok(ce_wait_all(manager));
}

/* A process has one graph, which its first run records. */
static void run_as_graph(void (*spawn)(const void *context), const void *context) {
    static ce_graph *recorded;
    if (!recorded) {
        require_ok(ce_begin_graph(manager));
        spawn(context);
        require_ok(ce_end_graph(manager, &recorded));
    }
    ce_spawn_graph(recorded);
    require_ok(ce_wait_all(manager));
}

static void run_recorded(void) {
    run_as_graph(spawn_inferred, NULL);
}

/* ---- Fibonacci ---- */

static void spawn_fib(TaskManager *tm, int64_t n, int64_t *result) {
    HTask t = ce_create_task(tm, CE_TASK(fib_task));
    ce_set_param(t, 0, n);
    ce_set_param(t, 1, as_param(result));
    ce_spawn(t);
}

static int64_t fib_in_task(TaskManager *tm, int64_t n) {
    if (n < 2)
        return n;
    int64_t first = 0;
    spawn_fib(tm, n - 1, &first);
    int64_t second = fib_in_task(tm, n - 2);
    require_ok(ce_wait_all(tm));
    return first + second;
}

static int fib_task(SchedTask *s, void *rbuf, void *wbuf) {
    count_task();
    int64_t *result = as_pointer(ce_get_param(s, 1));
    *result = fib_in_task(ce_manager(s), ce_get_param(s, 0));
    return 0;
}
CE_DEFINE_HOST_TASK(fib_task);

static int64_t fib(int n) {
    int64_t result = 0;
    spawn_fib(manager, n, &result);
    require_ok(ce_wait_all(manager));
    return result;
}

/* ---- Loops ---- */

static HTask create_loop(const ce_definition *definition, const loop_job *job) {
    HTask t = ce_create_task(manager, definition);
    ce_set_output(t, 0, job->out, (size_t)job->count * sizeof(float));
    return t;
}

static void iterate_and_wait(HTask t, const loop_job *job) {
    ce_iterate(t, (size_t)job->count, 1, 1);
    require_ok(ce_wait_all(manager));
}

static void parallel_loop(const loop_job *job) {
    for (int repeat = 0; repeat < job->repeats; repeat++)
        iterate_and_wait(create_loop(CE_TASK(add_one), job), job);
}

static HTask create_vector_loop(const loop_job *job, bool is_sliced) {
    HTask t = create_loop(is_sliced ? CE_TASK(twice_sliced) : CE_TASK(twice_whole), job);
    ce_set_input(t, 0, job->in, (size_t)job->count * sizeof(float));
    if (is_sliced) {
        ce_slice_input(t, 0, ce_elements(sizeof(float)));
        ce_slice_output(t, 0, ce_elements(sizeof(float)));
    }
    return t;
}

static void spawn_vector_loops(const void *context) {
    const loop_job *job = context;
    for (int repeat = 0; repeat < job->repeats; repeat++)
        ce_iterate(create_vector_loop(job, false), (size_t)job->count, 1, 1);
}

static void vector_loop(const loop_job *job, const request *r) {
    if (r->what->edges == BUILT_ONCE)
        run_as_graph(spawn_vector_loops, job);
    else
        for (int repeat = 0; repeat < job->repeats; repeat++)
            iterate_and_wait(create_vector_loop(job, r->what->is_sliced), job);
}

static const form forms[] = {
    {"spawn", NO_EDGES, run_independent, fib, .own_case = measure_guard_rail},
    {"explicit", EXPLICIT, .run_graph = run_explicit},
    {"inferred", INFERRED, .run_graph = run_inferred},
    {"recorded", BUILT_ONCE, .run_graph = run_recorded},
    {"iterate", .parallel_loop = parallel_loop, .vector_loop = vector_loop},
    {0},
};

const bench_runtime runtime = {start, stop, forms, (const char *const[]){"", NULL}, count_sharers};
