#include "first_graph.h"

#include "common/checks.h"
#include "common/support.h"
#include "common/timing.h"
#include "works.h"

#include <ceria/task.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TASKS = 500, BODY_US = 10, LATER_GRAPHS = 7 };

typedef struct Samples {
    double first_ms[MOST_ROUNDS], later_ms[MOST_ROUNDS], first_threads[MOST_ROUNDS],
        later_threads[MOST_ROUNDS];
} Samples;

static int stay_busy(SchedTask *s, void *rbuf, void *wbuf) {
    count_step();
    for (double end_ms = now_ms() + BODY_US / 1e3; now_ms() < end_ms;) {
    }
    ++*(int *)ce_get_output(s, wbuf, 0);
    return 0;
}
CE_DEFINE_CPU_TASK(stay_busy);

static double time_graph(TaskManager *own, double *threads) {
    static struct { _Alignas(128) int runs; } cells[TASKS];
    for (int i = 0; i < TASKS; i++)
        cells[i].runs = 0;
    double start_ms = now_ms();
    for (int i = 0; i < TASKS; i++) {
        HTask t = ce_create_task(own, CE_TASK(stay_busy));
        ce_set_output(t, 0, &cells[i].runs, sizeof(int));
        ce_spawn(t);
    }
    must_succeed(own, ce_wait_all(own));
    double elapsed_ms = now_ms() - start_ms;
    for (int i = 0; i < TASKS; i++)
        require(cells[i].runs == 1, "a task of the graph did not run once");
    *threads = take_sharing().threads;
    return elapsed_ms;
}

static void take_samples(Samples *samples, int round, int workers) {
    double later_ms[LATER_GRAPHS], later_threads[LATER_GRAPHS];
    take_sharing(); /* which touches its counters */
    TaskManager *own = open_backend("spe", workers);
    samples->first_ms[round] = time_graph(own, &samples->first_threads[round]);
    for (int i = 0; i < LATER_GRAPHS; i++)
        later_ms[i] = time_graph(own, &later_threads[i]);
    samples->later_ms[round] = median(later_ms, LATER_GRAPHS);
    samples->later_threads[round] = median(later_threads, LATER_GRAPHS);
    must_succeed(NULL, ce_close(own));
}

void report_first_graph(int workers, int rounds) {
    Samples *samples = mmap(NULL, sizeof *samples, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(samples != MAP_FAILED, "out of memory");
    for (int round = 0; round < rounds; round++) {
        int status = -1;
        pid_t child = fork();
        if (child == 0) {
            take_samples(samples, round, workers);
            _exit(0);
        }
        require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "a round's process failed");
    }
    size_t count = (size_t)rounds;
    printf("%d tasks of %d us: the first graph after ce_open takes %.3f ms on %.0f threads, and later ones "
           "%.3f ms on %.0f.\n",
           TASKS, BODY_US, median(samples->first_ms, count), median(samples->first_threads, count),
           median(samples->later_ms, count), median(samples->later_threads, count));
    munmap(samples, sizeof *samples);
}
