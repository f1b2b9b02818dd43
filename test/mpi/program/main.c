/* A job's life, in the way that its argument names. It runs a task on the last rank, and prints the result.
 */
#include <ceria/ceria.h>
#include <ceria/task.h>
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef ANSWER
#define ANSWER 42
#endif

static const char *way;
static TaskManager *manager;

static bool is(const char *name) {
    return strcmp(way, name) == 0;
}

/* `way` was set before ce_open, so every rank has it. */
static int answer(SchedTask *s, void *rbuf, void *wbuf) {
    if (is("killed"))
        raise(SIGKILL);
    if (is("body-exits"))
        exit(EXIT_SUCCESS);
    while (is("never-waits") || is("host-killed"))
        pause();
    *(int *)ce_get_output(s, wbuf, 0) = ANSWER;
    return 0;
}
CE_DEFINE_CPU_TASK(answer);

/* A task that answers with the width of the loop that ran. */
#define DEFINE_LOOP(bits)                                                                                    \
    static int loop_##bits(ce_call_ *call, const ce_buffer_ *inputs, const ce_buffer_ *outputs,              \
                           const int64_t *params, const uint32_t *counts) {                                  \
        *(int *)outputs->base = (bits);                                                                      \
        return 0;                                                                                            \
    }
DEFINE_LOOP(128)
DEFINE_LOOP(256)
DEFINE_LOOP(512)
static ce_identity_ identity;
const ce_definition ce_task_width = {
    .name = "width", .identity = &identity, .loops = {loop_128, loop_256, loop_512}};

static const ce_definition *chosen_task(void) {
    if (is("plugged"))
        return dlsym(RTLD_DEFAULT, "ce_task_plugged");
    return is("width") ? CE_TASK(width) : CE_TASK(answer);
}

static HTask spawn_answer(TaskManager *tm, int *result) {
    HTask t = ce_create_task(tm, chosen_task());
    ce_set_output(t, 0, result, is("too-large") ? (size_t)1 << 52 : sizeof *result);
    ce_overwrite(t, 0);
    ce_set_cpu(t, CE_RANK(ce_get_info(tm).ranks - 1));
    ce_spawn(t);
    return t;
}

static int stall(SchedTask *s, void *rbuf, void *wbuf) {
    while (ce_get_param(s, 0))
        pause();
    return 0;
}
CE_DEFINE_CPU_TASK(stall);

/* A task never ends: one of rank 0's in a recorded run, or else a plain one of rank 1's. The last task spans
 * two windows of rank 1's, which that can join only once it has no work. */
static int leave_work(TaskManager *tm, bool is_recorded) {
    const size_t gap = (size_t)600 << 20;
    char *all = mmap(NULL, gap, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ce_graph *graph = NULL;
    if (is_recorded)
        ce_begin_graph(tm);
    for (int i = 0; i < 8; i++) {
        HTask t = ce_create_task(tm, CE_TASK(stall));
        ce_set_output(t, 0, all, 1);
        ce_set_param(t, 0, i == (is_recorded ? 2 : 3));
        ce_set_cpu(t, CE_RANK(i % 2));
        ce_spawn(t);
    }
    if (all == MAP_FAILED ||
        (is_recorded && (ce_end_graph(tm, &graph) != CE_OK || ce_spawn_graph(graph) != CE_OK)))
        return EXIT_FAILURE;
    usleep(200000);
    HTask t = ce_create_task(tm, CE_TASK(stall));
    ce_set_input_tile(t, 0, all + 1, 1, 2, gap - 2);
    ce_set_cpu(t, CE_RANK(1));
    ce_spawn(t);
    usleep(50000);
    return EXIT_SUCCESS;
}

static int run(TaskManager *tm) {
    static int result;
    if (is("leaves-a-run") || is("leaves-a-task"))
        return leave_work(tm, is("leaves-a-run"));
    HTask t = spawn_answer(tm, &result);
    if (is("never-waits"))
        return EXIT_SUCCESS;
    if (is("host-killed"))
        raise(SIGKILL);
    if (ce_wait(t) != CE_OK)
        return fprintf(stderr, "%s\n", ce_error(tm)), EXIT_FAILURE;
    printf("%d from %d ranks\n", result, ce_get_info(tm).ranks);
    if (is("finalizes-first") || is("outlives-mpi"))
        MPI_Finalize();
    if (is("outlives-mpi") && ce_wait(spawn_answer(tm, &result)) == CE_OK)
        puts("a second answer");
    return is("never-closes") || is("tidies-at-exit") ? EXIT_SUCCESS : (int)ce_close(tm);
}

static void tidy_up(void) {
    ce_close(manager);
    MPI_Finalize();
}

int main(int argc, char **argv) {
    way = argv[argc - 1];
    if (is("own-mpi") || is("finalizes-first") || is("outlives-mpi") || is("tidies-at-exit"))
        MPI_Init(&argc, &argv);
    if (is("tidies-at-exit") && atexit(tidy_up) != 0)
        return EXIT_FAILURE;
    if (getenv("PLUGIN") && !dlopen(getenv("PLUGIN"), RTLD_NOW | RTLD_GLOBAL))
        return EXIT_FAILURE;
    puts("before");
    if (is("leaves"))
        return EXIT_SUCCESS;
    while (is("is-late"))
        pause();
    if (ce_open(&manager, NULL) != CE_OK)
        return fprintf(stderr, "%s\n", ce_error(NULL)), EXIT_FAILURE;
    int status = run(manager);
    if (is("own-mpi"))
        MPI_Finalize();
    return is("status") ? 7 : status;
}
