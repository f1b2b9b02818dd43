#include "kernels.h"
#include "peers.h"

#include <err.h>
#include <sched.h>
#include <starpu.h>
#include <stdbool.h>
#include <stdlib.h>

static starpu_data_handle_t *handles;
static size_t handle_count;
static int side;

static double *tile(void *buffers[], int i) {
    return (double *)STARPU_VARIABLE_GET_PTR(buffers[i]);
}

static void potrf(void *buffers[], void *rows) {
    tile_potrf(side, (int)(intptr_t)rows, tile(buffers, 0));
}

static void trsm(void *buffers[], void *rows) {
    tile_trsm(side, (int)(intptr_t)rows, tile(buffers, 1), tile(buffers, 0));
}

static void syrk(void *buffers[], void *rows) {
    tile_syrk(side, (int)(intptr_t)rows, tile(buffers, 1), tile(buffers, 0));
}

static void gemm(void *buffers[], void *rows) {
    tile_gemm(side, (int)(intptr_t)rows, tile(buffers, 1), tile(buffers, 2), tile(buffers, 0));
}

static struct starpu_codelet
    potrf_codelet = {.cpu_funcs = {potrf}, .nbuffers = 1, .modes = {STARPU_RW}},
    trsm_codelet = {.cpu_funcs = {trsm}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}},
    syrk_codelet = {.cpu_funcs = {syrk}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}},
    gemm_codelet = {.cpu_funcs = {gemm}, .nbuffers = 3, .modes = {STARPU_RW, STARPU_R, STARPU_R}};

static starpu_data_handle_t handle_at(int i, int j) {
    return handles[(size_t)i * ((size_t)i + 1) / 2 + (size_t)j];
}

/* Changes tile (i, j) in step k. What the next step needs comes first. */
static void submit(struct starpu_codelet *codelet, const Matrix *a, int i, int j, int k) {
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->cl_arg = (void *)(intptr_t)tile_rows(a, i);
    task->priority = j <= k + 1;
    task->handles[0] = handle_at(i, j);
    task->handles[1] = handle_at(j == k ? k : i, k);
    task->handles[2] = handle_at(j, k);
    if (starpu_task_submit(task) != 0)
        errx(EXIT_FAILURE, "StarPU refuses a task");
}

void factor_with_starpu(const Matrix *a) {
    int count = tile_count(a);
    for (int k = 0; k < count; k++) {
        for (int i = k; i < count; i++)
            submit(i == k ? &potrf_codelet : &trsm_codelet, a, i, k, k);
        for (int i = k + 1; i < count; i++)
            for (int j = k + 1; j <= i; j++)
                submit(j < i ? &gemm_codelet : &syrk_codelet, a, i, j, k);
    }
    starpu_task_wait_for_all();
}

void register_tiles(const Matrix *a) {
    side = a->side;
    handle_count = matrix_bytes(a) / tile_bytes(a);
    handles = calloc(handle_count, sizeof *handles);
    if (!handles)
        errx(EXIT_FAILURE, "out of memory");
    for (size_t i = 0; i < handle_count; i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)a->tiles + i * tile_bytes(a),
                                      tile_bytes(a));
}

void unregister_tiles(void) {
    for (; handle_count > 0; handle_count--)
        starpu_data_unregister(handles[handle_count - 1]);
    free(handles);
    handles = NULL;
}

void wake_starpu(void *unused) {
    starpu_resume();
}

void pause_starpu(void *unused) {
    starpu_pause();
}

/* Timing the bus at the first start pins the caller, which must not outlast the call. */
int open_starpu(int workers) {
    setenv("STARPU_SILENT", "1", false);
    setenv("STARPU_WORKERS_GETBIND", "1", false);
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = workers < STARPU_MAXCPUS ? workers : STARPU_MAXCPUS;
    conf.ncuda = conf.nopencl = 0;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || starpu_init(&conf) != 0 ||
        sched_setaffinity(0, sizeof allowed, &allowed) != 0)
        errx(EXIT_FAILURE, "StarPU does not start");
    starpu_pause();
    return (int)starpu_cpu_worker_get_count();
}

void resize_starpu(int workers) {
    if (workers == (int)starpu_cpu_worker_get_count())
        return;
    starpu_shutdown();
    open_starpu(workers);
    starpu_resume();
}

void close_starpu(void) {
    starpu_resume();
    starpu_shutdown();
}
