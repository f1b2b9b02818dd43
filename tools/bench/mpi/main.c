/* bench_mpi: the mpi backend beside StarPU-MPI and MPI alone, each in jobs of its own on this machine.
 * docs/mpi.md has the method. */
#include "common/entrants.h"
#include "common/options.h"
#include "driver/peak.h"
#include "harness/graph.h"
#include "harness/support.h"

#include <err.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int ranks = 4, workers, rounds = 5, size = 16384, side = 512;
static double unit_ns;
static bool is_check;

/* One column of a table. */
typedef struct Job {
    const char *program, *what;
    int ranks, cores;      /* of each rank; no ranks for no launcher */
    int spare_cores;       /* of those, without a worker */
    const char *variables; /* may be NULL */
} Job;

static double run_job(Job job) {
    char launcher[256] = "", *command = NULL;
    if (job.ranks && is_check)
        snprintf(launcher, sizeof launcher, "mpirun --host localhost --oversubscribe -np %d --bind-to none",
                 job.ranks);
    else if (job.ranks)
        snprintf(launcher, sizeof launcher,
                 "mpirun --host localhost:%d -np %d --use-hwthread-cpus --map-by slot:PE=%d",
                 job.ranks * job.cores, job.ranks, job.cores);
    require(
        asprintf(&command,
                 "%s timeout --kill-after 3 %d %s \"$BENCH_FOLDER\"/mpi_%s --case %s --workers %d --cores %d "
                 "--unit %g --seconds %g --size %d --tile %d </dev/null",
                 job.variables ? job.variables : "", is_check ? 60 : 300, launcher, job.program, job.what,
                 job.cores - job.spare_cores, ranks * workers, unit_ns, is_check ? 1e-5 : 0.02, size,
                 side) > 0,
        "out of memory");
    char line[64] = "";
    FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c) */
    bool has_figure = output && fgets(line, sizeof line, output);
    if (!output || pclose(output) != 0 || !has_figure)
        errx(EXIT_FAILURE, "this has failed: %s", command);
    free(command);
    return strtod(line, NULL);
}

static Job job_of(const char *program, const char *what) {
    return (Job){program, what, ranks, workers, 0, NULL};
}

/* StarPU's thread for MPI spins, so it needs a core of its own, or else to be one of the workers. */
#define AS_WORKER(polls, tasks)                                                                              \
    "STARPU_MPI_DRIVER_CALL_FREQUENCY=" polls " STARPU_MPI_DRIVER_TASK_FREQUENCY=" tasks

static Job best_of_starpu(const char *what, bool is_more_better) {
    static const char *const settings[] = {AS_WORKER("1", "1"),
                                           AS_WORKER("1", "4"),
                                           AS_WORKER("4", "1"),
                                           AS_WORKER("1", "1") " STARPU_SCHED=prio",
                                           "OMPI_MCA_mpi_yield_when_idle=1",
                                           "STARPU_SCHED=lws"};
    enum { SETTINGS = sizeof settings / sizeof *settings };
    Job best = job_of("starpu", what), job = best;
    best.variables = settings[SETTINGS - 1]; /* its default, for a check */
    double best_score = -INFINITY;
    for (int i = 0; i < SETTINGS + (workers > 1) && !is_check; i++) {
        job.variables = settings[i < SETTINGS ? i : SETTINGS - 1];
        job.spare_cores = i == SETTINGS;
        double figure = run_job(job), score = is_more_better ? figure : -figure;
        printf("  StarPU-MPI with %d workers and %s: %.4g\n", workers - job.spare_cores, job.variables,
               figure);
        fflush(stdout);
        best = score > best_score ? job : best;
        best_score = fmax(score, best_score);
    }
    return best;
}

static void race(const Job *jobs, size_t count, Figure *figures) {
    static Runner runners[MOST_ENTRANTS];
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            runners[i].times[round] = run_job(jobs[i]);
    for (size_t i = 0; i < count; i++) {
        runners[i].time_count = (size_t)rounds;
        Timing timing = timing_of(&runners[i]);
        figures[i] = (Figure){timing.median_ms, timing.spread};
    }
}

static void race_stencil(void) {
    const char *what = is_check ? "graph" : "metg";
    const Job jobs[] = {
        {"plain", what, ranks * workers, 1, 0, NULL}, best_of_starpu(what, false), job_of("ceria", what)};
    Figure figures[3];
    race(jobs, 3, figures);
    print_heading("Stencil", (const char *[]){"MPI alone", "StarPU-MPI", "Ceria", NULL});
    print_row("METG, us; against the better", figures, 3,
              figures[2].value / fmin(figures[0].value, figures[1].value), (Target){0, 0});
    print_row("against StarPU-MPI", figures, 3, figures[2].value / figures[1].value, (Target){0, 0.5});
}

static void race_cholesky(void) {
    Job dealt = best_of_starpu("cholesky", true), from_home = dealt;
    from_home.what = "cholesky-from-home";
    const Job jobs[] = {{"ceria", "cholesky", 0, ranks * workers, 0, "CERIA_BACKEND=spe"},
                        dealt,
                        from_home,
                        job_of("ceria", "cholesky")};
    Figure figures[4];
    race(jobs, 4, figures);
    print_heading("Cholesky, GFLOP/s",
                  (const char *[]){"spe", "StarPU, dealt", "StarPU, rank 0", "mpi", NULL});
    print_row("against spe", figures, 4, figures[3].value / figures[0].value, (Target){0.8, 0});
    print_row("against StarPU-MPI", figures, 4, figures[3].value / fmax(figures[1].value, figures[2].value),
              (Target){1, 0});
}

static void time_issue(void) {
    Figure ns;
    race((Job[]){job_of("ceria", "issue")}, 1, &ns);
    printf("\nRank 0 issues a task in %.0f ns (%.0f%%): %.2f million a second.\n", ns.value, 100 * ns.spread,
           1e3 / ns.value);
}

int main(int argc, char **argv) {
    static const char *const cases[] = {"all", "stencil", "cholesky", "issue", NULL};
    const char *chosen = cases[0];
    const example_option options[] = {
        {"case", "NAME", "by default the first of", .choices = cases, .text = &chosen},
        {"ranks", "N", "of a job (default: 4)", 2, MOST_WORKERS, .integer = &ranks},
        {"workers", "N", "of each rank (default: its share of the CPUs)", 1, MOST_WORKERS,
         .integer = &workers},
        {"size", "N", "of the matrix (default: 16384)", 1, 100000, .integer = &size},
        {"tile", "N", "the side of a tile (default: 512)", 1, 4096, .integer = &side},
        {"rounds", "N", "turns that each takes (default: 5)", 1, MOST_ROUNDS, .integer = &rounds},
        {"check", NULL, "only show that each program gives the right result", .flag = &is_check},
        {0},
    };
    const example_command command = {"FOLDER", "Times the programs in FOLDER, such as build/mpi/bench.", 1, 1,
                                     options};
    setenv("BENCH_FOLDER", parse_command_line(argc, argv, &command, NULL)[0], true);
    workers = workers ? workers : cpu_count() > ranks ? cpu_count() / ranks : 1;
    if (ranks * workers > cpu_count() && !is_check)
        usage_error("%d ranks of %d workers need more than the %d CPUs here", ranks, workers, cpu_count());
    unit_ns = 1e9 * measure_seconds_per_unit(is_check ? 1 : ranks * workers);
    printf("%d ranks of %d workers. Each figure is a median, with its interquartile range.\n", ranks,
           workers);
    fflush(stdout);
    void (*const parts[])(void) = {race_stencil, race_cholesky, time_issue};
    for (int i = 0; i < 3; i++)
        if (strcmp(chosen, "all") == 0 || strcmp(chosen, cases[1 + i]) == 0)
            parts[i]();
    return EXIT_SUCCESS;
}
