/* The shapes on StarPU. Its tasks may not wait, so it has no fib. */
#include "harness/harness.h"

#include <starpu.h>

static starpu_data_handle_t *data; /* by cell; registered only for inference */
static struct starpu_task **tasks; /* by node */

static void node_body(void *buffers[], void *packed_node) {
    run_node(unpack_node((int64_t)(intptr_t)packed_node));
}

static struct starpu_codelet node_codelet = {.cpu_funcs = {node_body}, .nbuffers = STARPU_VARIABLE_NBUFFERS};

static void register_cells(void) {
    data = allocate(graph.cell_count, sizeof *data);
    for (size_t i = 0; i < graph.cell_count; i++)
        starpu_variable_data_register(&data[i], STARPU_MAIN_RAM, (uintptr_t)&graph.cells[i], sizeof(cell));
}

static void start(const request *r) {
    if (r->threads > STARPU_MAXCPUS) /* a limit of its build */
        exit(UNSUPPORTED_STATUS);
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = r->threads;
    conf.ncuda = conf.nopencl = 0;
    require(starpu_init(&conf) == 0, "StarPU does not start");
    tasks = allocate(node_count() + 1, sizeof *tasks);
    if (r->what->edges & INFERRED)
        register_cells();
}

static void stop(void) {
    for (size_t i = 0; data && i < graph.cell_count; i++)
        starpu_data_unregister(data[i]);
    starpu_shutdown();
}

static struct starpu_task *create_task(struct starpu_codelet *codelet, int64_t argument) {
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->cl_arg = (void *)(intptr_t)argument;
    return task;
}

static void submit(struct starpu_task *task) {
    require(starpu_task_submit(task) == 0, "StarPU refuses a task");
}

static void run_independent(void) {
    FOR_EACH_NODE (n)
        submit(create_task(&node_codelet, pack_node(n)));
    starpu_task_wait_for_all();
}

static void run_explicit(void) {
    node parents[MOST_WORKERS];
    struct starpu_task *parent_tasks[MOST_WORKERS];
    FOR_EACH_NODE (n) {
        struct starpu_task *task = tasks[node_index(n)] = create_task(&node_codelet, pack_node(n));
        task->destroy = 0; /* its children name it later */
        int count = list_parents(n, parents);
        for (int i = 0; i < count; i++)
            parent_tasks[i] = tasks[node_index(parents[i])];
        starpu_task_declare_deps_array(task, (unsigned)count, parent_tasks);
        submit(task);
    }
    starpu_task_wait_for_all();
    for (size_t i = 0; i < node_count(); i++)
        starpu_task_destroy(tasks[i]);
}

static void add_buffer(struct starpu_task *task, node owner, enum starpu_data_access_mode mode) {
    int i = task->nbuffers++;
    (task->dyn_handles ? task->dyn_handles : task->handles)[i] = data[cell_index(owner)];
    (task->dyn_modes ? task->dyn_modes : task->modes)[i] = mode;
}

static void run_inferred(void) {
    node inputs[MOST_WORKERS];
    FOR_EACH_NODE (n) {
        struct starpu_task *task = create_task(&node_codelet, pack_node(n));
        int count = list_inputs(n, inputs);
        if (count + 1 > STARPU_NMAXBUFS) { /* StarPU frees these with the task */
            task->dyn_handles = malloc((size_t)(count + 1) * sizeof *task->dyn_handles);
            task->dyn_modes = malloc((size_t)(count + 1) * sizeof *task->dyn_modes);
            require(task->dyn_handles && task->dyn_modes, "out of memory");
        }
        for (int i = 0; i < count; i++)
            add_buffer(task, inputs[i], STARPU_R);
        add_buffer(task, n, STARPU_RW);
        submit(task);
    }
    starpu_task_wait_for_all();
}

static const loop_job *current_job;

static void share_body(void *buffers[], void *share_number) {
    int64_t share = (intptr_t)share_number, shares = starpu_cpu_worker_get_count(),
            count = current_job->count;
    float *items = current_job->out;
    for (int64_t i = share * count / shares; i < (share + 1) * count / shares; i++)
        items[i] += 1;
}

/* StarPU has no loop, so each worker gets one task. */
static void parallel_loop(const loop_job *job) {
    static struct starpu_codelet share_codelet = {.cpu_funcs = {share_body}};
    current_job = job;
    for (int repeat = 0; repeat < job->repeats; repeat++) {
        for (unsigned share = 0; share < starpu_cpu_worker_get_count(); share++)
            submit(create_task(&share_codelet, share));
        starpu_task_wait_for_all();
    }
}

static const form forms[] = {
    {"submit", NO_EDGES, run_independent, .parallel_loop = parallel_loop},
    {"declare_deps", EXPLICIT, .run_graph = run_explicit},
    {"handles", INFERRED, .run_graph = run_inferred},
    {0},
};

#define SCHEDULER(name) "STARPU_SCHED=" name " STARPU_SILENT=1 STARPU_WORKERS_GETBIND=1 " WARM_HEAP

static const char *const settings[] = {SCHEDULER("lws"), SCHEDULER("eager"), NULL};

const bench_runtime runtime = {start, stop, forms, settings, NULL};
