/* The mixed graph on StarPU's dmda scheduler, with CPU and OpenCL codelets and history-based models. */
#include "mixed.h"

#include <err.h>
#include <sched.h>
#include <starpu.h>
#include <stdlib.h>

static Chain chains[CHAINS];
static uint32_t *words[CHAINS];
static starpu_data_handle_t handles[CHAINS];
static uint64_t runs;
static struct starpu_opencl_program program;
static cl_kernel kernel;

static void step_on_cpu(void *buffers[], void *argument) {
    const Chain *chain = argument;
    uint32_t *at = (uint32_t *)STARPU_VECTOR_GET_PTR(buffers[0]);
    volatile uint32_t unknown_factor = STEP_FACTOR; /* as it is to every other body */
    uint32_t factor = unknown_factor, steps = chain->steps;
    for (size_t i = 0; i < chain->words; i++)
        at[i] = take_steps(at[i], factor, steps);
}

static void step_on_device(void *buffers[], void *argument) {
    const Chain *chain = argument;
    cl_command_queue queue = NULL;
    if (!kernel)
        CL_MUST(starpu_opencl_load_kernel(&kernel, &queue, &program, "step_many",
                                          starpu_worker_get_devid(starpu_worker_get_id())));
    starpu_opencl_get_current_queue(&queue);
    set_raw_arguments(kernel, (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]), chain->steps);
    set_raw_first_word(kernel, STARPU_VECTOR_GET_OFFSET(buffers[0]) / WORD);
    launch_raw(queue, kernel, chain->words);
}

/* The model keeps a history for each size of buffer, which tells the two kinds of chain apart. */
static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED};
static struct starpu_codelet codelet = {.cpu_funcs = {step_on_cpu},
                                        .opencl_funcs = {step_on_device},
                                        .opencl_flags = {STARPU_OPENCL_ASYNC},
                                        .nbuffers = 1,
                                        .modes = {STARPU_RW},
                                        .model = &model};

static void require(int result, const char *call) {
    if (result != 0)
        errx(EXIT_FAILURE, "%s returned %d", call, result);
}
#define REQUIRE(call) require(call, #call)

static void run_graph(void *state) {
    for (size_t link = 0; link < LINKS; link++) {
        for (size_t i = 0; i < CHAINS; i++) {
            struct starpu_task *task = starpu_task_create();
            task->cl = &codelet;
            task->cl_arg = &chains[i];
            task->handles[0] = handles[i];
            REQUIRE(starpu_task_submit(task));
        }
    }
    for (size_t i = 0; i < CHAINS; i++) {
        REQUIRE(starpu_data_acquire(handles[i], STARPU_RW));
        starpu_data_release(handles[i]);
    }
    runs++;
}

/* Idle workers spin, so they are paused in the others' turns. */
static void pause_workers(void *unused) {
    starpu_pause();
}

static void wake_workers(void *unused) {
    starpu_resume();
}

/* Timing the bus at the first start pins the caller, which must not outlast the call. */
static bool start(const Bench *bench) {
    setenv("STARPU_SILENT", "1", false);
    if (bench->raw.is_cpu)
        setenv("STARPU_OPENCL_ONLY_ON_CPUS", "1", false);
    cpu_set_t allowed;
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed));
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.sched_policy_name = "dmda";
    conf.ncpus = CPU_COUNT(&allowed) < STARPU_MAXCPUS ? CPU_COUNT(&allowed) : STARPU_MAXCPUS;
    conf.ncuda = 0;
    conf.nopencl = 1;
    conf.calibrate = 1;
    bool has_started = starpu_init(&conf) == 0;
    REQUIRE(sched_setaffinity(0, sizeof allowed, &allowed));
    if (has_started && starpu_opencl_worker_get_count() == 0) {
        starpu_shutdown();
        return false;
    }
    return has_started;
}

int open_starpu(const Bench *bench, Entrant *entrant) {
    static char symbol[64];
    snprintf(symbol, sizeof symbol, "ceria_bench_gpu_%zu", bench->shrink);
    model.symbol = symbol;
    if (!start(bench))
        return 0;
    REQUIRE(starpu_opencl_load_opencl_from_string(raw_source, &program, ""));
    for (size_t i = 0; i < CHAINS; i++) {
        chains[i] = chain_of(bench, i);
        REQUIRE(starpu_malloc((void **)&words[i], chains[i].words * WORD));
        number_words(words[i], chains[i].words);
        starpu_vector_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)words[i],
                                    (uint32_t)chains[i].words, WORD);
    }
    starpu_pause();
    *entrant =
        (Entrant){.run = run_graph, .begin_turn = wake_workers, .end_turn = pause_workers, .learns = true};
    return (int)starpu_cpu_worker_get_count();
}

void check_and_close_starpu(void) {
    starpu_resume();
    for (size_t i = 0; i < CHAINS; i++) {
        starpu_data_unregister(handles[i]);
        check_words("StarPU", words[i], chains[i].words, runs * LINKS * chains[i].steps);
        starpu_free(words[i]);
    }
    if (kernel)
        starpu_opencl_release_kernel(kernel);
    starpu_opencl_unload_opencl(&program);
    starpu_shutdown();
}
