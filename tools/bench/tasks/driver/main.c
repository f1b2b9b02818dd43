/* bench_tasks: what a task costs in Ceria and in its peers. */
#include "driver.h"

#include "common/checks.h"
#include "common/options.h"

#include <err.h>
#include <stdlib.h>

enum { MOST_SHRINK = 100 };

static bool wants_list;
static const char *csv_path;
static run_plan plan = {.cases = "*",
                        .runtimes = "*",
                        .forms = "*",
                        .rounds = 5,
                        .shrink = 1,
                        .seconds = 0.04,
                        .timeout_seconds = 10};

static void read_command_line(int argc, char **argv) {
    plan.cores = cpu_count() < MOST_WORKERS ? cpu_count() : MOST_WORKERS;
    const example_option options[] = {
        {"cases", "LIST", "the cases to run, such as 'flat,wave,*/inferred'", .text = &plan.cases},
        {"runtimes", "LIST", "of ceria, libgomp, libomp, onetbb, starpu, taskflow, mpi and serial",
         .text = &plan.runtimes},
        {"forms", "LIST", "only these ways to use a runtime, such as 'inferred'", .text = &plan.forms},
        {"cores", "N", "use the first N CPUs (default: all)", 1, plan.cores, .integer = &plan.cores},
        {"peer-threads", "N", "give the peers N threads (default: each one's best)", 1, plan.cores,
         .integer = &plan.peer_threads},
        {"rounds", "N", "processes for each figure (default: 5)", 1, MOST_ROUNDS, .integer = &plan.rounds},
        {"seconds", "S", "timed runs in each process (default: 0.04)", 0, 600, .real = &plan.seconds},
        {"timeout", "S", "give up on a process after S seconds (default: 10)", 3, 3600,
         .integer = &plan.timeout_seconds},
        {"shrink", "N", "divide the sizes by N, for a quick check", 1, MOST_SHRINK, .integer = &plan.shrink},
        {"csv", "FILE", "also write the figures, and each runtime's best variant", .text = &csv_path},
        {"verbose", NULL, "show each process's figure", .flag = &plan.is_verbose},
        {"list", NULL, "name the cases, and run nothing", .flag = &wants_list},
        {0},
    };
    example_command command = {.summary = "Measures what a task costs in Ceria and in its peers.",
                               .options = options};
    parse_command_line(argc, argv, &command, NULL);
}

static int simd_bits_of_ceria(void) {
    TaskManager *tm = open_backend("ppe", 0);
    int bits = ce_get_info(tm).simd_bits;
    ce_close(tm);
    return bits;
}

static int count_entries(const row *rows, size_t count, outcome state, unsigned runtimes) {
    int found = 0;
    for (size_t i = 0; i < count; i++)
        for (int runtime = 0; runtime < RUNTIME_COUNT; runtime++)
            found += rows[i].entries[runtime].state == state && runtimes & 1u << runtime;
    return found;
}

/* A missed target and a peer's timeout are results. A wrong answer, a crash or a hang of Ceria is an error.
 */
static int exit_status(const row *rows, size_t count) {
    unsigned everyone = (1u << RUNTIME_COUNT) - 1;
    if (count_entries(rows, count, LEFT_OUT, everyone) == (int)count * RUNTIME_COUNT)
        usage_error("--cases and --runtimes select nothing");
    bool has_error =
        count_entries(rows, count, FAILED, everyone) || count_entries(rows, count, TIMED_OUT, 1u << CERIA);
    return has_error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    read_command_line(argc, argv);
    size_t count = 0;
    for (; bench_cases[count].name; count++)
        if (wants_list)
            puts(bench_cases[count].name);
    if (wants_list)
        return EXIT_SUCCESS;

    FILE *csv = csv_path ? fopen(csv_path, "we") : NULL;
    if (csv_path && !csv)
        err(EXIT_FAILURE, "%s", csv_path);
    plan.simd_bits = simd_bits_of_ceria();
    plan.seconds_per_unit = measure_seconds_per_unit(plan.cores);
    row *rows = allocate(count, sizeof *rows);
    measure_rows(rows, count, &plan);

    int status = exit_status(rows, count);
    print_report(rows, count, &plan);
    if (csv) {
        write_csv(csv, rows, count, &plan);
        if (fclose(csv) != 0)
            err(EXIT_FAILURE, "%s", csv_path);
    }
    return status;
}
