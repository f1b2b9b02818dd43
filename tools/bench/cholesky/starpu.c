#include "kernels.h"
#include "peers.h"

#include <err.h>
#include <starpu.h>
#include <stdlib.h>

static starpu_data_handle_t *handles;
static size_t handle_count;
static int side, ld;

/* On CPUs alone no tile is ever copied, so its first element may stand for it. */
static double *tile(void *buffers[], int i) {
    return (double *)STARPU_VARIABLE_GET_PTR(buffers[i]);
}

static void potrf(void *buffers[], void *rows) {
    tile_potrf((int)(intptr_t)rows, tile(buffers, 0), ld);
}

static void trsm(void *buffers[], void *rows) {
    tile_trsm(side, (int)(intptr_t)rows, tile(buffers, 1), ld, tile(buffers, 0), ld);
}

static void syrk(void *buffers[], void *rows) {
    tile_syrk(side, (int)(intptr_t)rows, tile(buffers, 1), ld, tile(buffers, 0), ld);
}

static void gemm(void *buffers[], void *rows) {
    tile_gemm(side, (int)(intptr_t)rows, tile(buffers, 1), ld, tile(buffers, 2), ld, tile(buffers, 0), ld);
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
    ld = tile_leading(a);
    handles = calloc((size_t)tile_count(a) * (size_t)tile_count(a), sizeof *handles);
    if (!handles)
        errx(EXIT_FAILURE, "out of memory");
    for (int i = 0; i < tile_count(a); i++)
        for (int j = 0; j <= i; j++)
            starpu_variable_data_register(&handles[handle_count++], STARPU_MAIN_RAM,
                                          (uintptr_t)tile_at(a, i, j), sizeof(double));
}

void unregister_tiles(void) {
    for (; handle_count > 0; handle_count--)
        starpu_data_unregister(handles[handle_count - 1]);
    free(handles);
    handles = NULL;
}
