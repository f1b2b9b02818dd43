/* bench_cell: what the emulated Cell costs, beside memcpy and `spe`. docs/cell.md has the method. */
#include "common/options.h"
#include "contests.h"

#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20, SMALLEST_SIDE = 512, RUN_BYTES = 4096, CROWDED_CORES = 2, CROWDED_SPES = 6 };

/* The longest that the second machine of a contest should take, as a multiple of the first one's time. */
#define COPY_TARGET 2.0
#define FILTER_TARGET 2.5
#define CROWDED_TARGET 2.0

typedef struct Bench {
    int rounds, copy_mib, largest_side;
    const char *only;
} Bench;

static TaskManager *open_manager(const char *backend, int workers, bool is_checked) {
    /* The variable would otherwise turn off a checker that the table says is on. */
    unsetenv("CERIA_CHECK");
    TaskManager *tm = NULL;
    must_succeed(
        NULL, ce_open(&tm, &(ce_options){.backend = backend, .workers = workers, .unchecked = !is_checked}));
    return tm;
}

static void print_heading(const Contest *contest, const char *title, double target) {
    printf("\n%s. The target is %gx.\n%-26s", title, target, "");
    for (size_t i = 0; i < contest->count; i++)
        printf(" | %*s", i == 0 ? 15 : 21, contest->machines[i].name);
    printf("\n%-26s", "");
    for (size_t i = 0; i < contest->count; i++)
        printf(" |       ms spread%s", i == 0 ? "" : " ratio");
    printf("\n");
}

static void print_row(const Contest *contest, const char *label, const Timing *timings, double target) {
    printf("%-26s", label);
    for (size_t i = 0; i < contest->count; i++) {
        printf(" | %8.3f %5.0f%%", timings[i].median_ms, 100 * timings[i].spread);
        if (i > 0)
            printf(" %4.2fx", timings[i].median_ms / timings[0].median_ms);
    }
    printf("%s\n", timings[1].median_ms > target * timings[0].median_ms ? "  misses the target" : "");
    fflush(stdout);
}

static void copy_row(const Bench *bench, const Contest *contest, size_t element_bytes, double target) {
    Timing timings[MOST_MACHINES];
    time_copy(contest, (size_t)bench->copy_mib * MIB, element_bytes, timings);
    char label[64];
    snprintf(label, sizeof label, "copy %d MiB by %zu bytes", bench->copy_mib, element_bytes);
    print_row(contest, label, timings, target);
}

static void filter_row(const Contest *contest, int side, int cutoff_divisor, double target) {
    Timing timings[MOST_MACHINES];
    time_filter(contest, (size_t)side, 1.0 / cutoff_divisor, timings);
    char label[64];
    snprintf(label, sizeof label, "fft %d, cutoff 1/%d", side, cutoff_divisor);
    print_row(contest, label, timings, target);
}

static void close_contest(const Contest *contest) {
    for (size_t i = 0; i < contest->count; i++)
        if (contest->machines[i].tm != contest->host)
            ce_close(contest->machines[i].tm);
    ce_close(contest->host);
}

/* `cell` with and without its checker, on as many SPEs as `spe` has. */
static Contest open_contest(const Bench *bench, bool is_against_memcpy) {
    TaskManager *host = open_manager("spe", 0, true);
    int spes = ce_get_info(host).spes;
    return (Contest){host,
                     bench->rounds,
                     3,
                     {is_against_memcpy ? (Machine){"memcpy", NULL} : (Machine){"spe", host},
                      {"cell", open_manager("cell", spes, true)},
                      {"cell, unchecked", open_manager("cell", spes, false)}}};
}

static void run_copies(const Bench *bench) {
    Contest contest = open_contest(bench, true);
    print_heading(&contest, "Streaming", COPY_TARGET);
    copy_row(bench, &contest, sizeof(uint32_t), COPY_TARGET);
    copy_row(bench, &contest, RUN_BYTES, COPY_TARGET);
    close_contest(&contest);
}

static void run_filters(const Bench *bench) {
    Contest contest = open_contest(bench, false);
    print_heading(&contest, "The tuned FFT", FILTER_TARGET);
    for (int side = SMALLEST_SIDE; side <= bench->largest_side; side *= 2) {
        filter_row(&contest, side, 8, FILTER_TARGET);
        filter_row(&contest, side, 3, FILTER_TARGET);
    }
    close_contest(&contest);
}

/* Leaves the process its first `count` CPUs, if it has that many. */
static bool keep_cpus(int count) {
    cpu_set_t allowed, kept;
    CPU_ZERO(&kept);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        err(EXIT_FAILURE, "sched_getaffinity");
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&kept) < count; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &kept);
    return CPU_COUNT(&kept) == count && sched_setaffinity(0, sizeof kept, &kept) == 0;
}

static void run_crowded(const Bench *bench) {
    if (!keep_cpus(CROWDED_CORES)) {
        printf("\nSix SPEs on two cores: not run, for lack of two cores.\n");
        return;
    }
    Contest contest = {open_manager("spe", CROWDED_CORES, true),
                       bench->rounds,
                       2,
                       {{"2 SPEs", open_manager("cell", CROWDED_CORES, true)},
                        {"6 SPEs", open_manager("cell", CROWDED_SPES, true)}}};
    print_heading(&contest, "Six SPEs on two cores", CROWDED_TARGET);
    copy_row(bench, &contest, RUN_BYTES, CROWDED_TARGET);
    for (int side = SMALLEST_SIDE; side <= bench->largest_side; side *= 4)
        filter_row(&contest, side, 8, CROWDED_TARGET);
    close_contest(&contest);
}

int main(int argc, char **argv) {
    static const char *const names[] = {"copy", "fft", "crowded", NULL};
    static void (*const parts[])(const Bench *bench) = {run_copies, run_filters, run_crowded};
    Bench bench = {.rounds = 5, .copy_mib = 128, .largest_side = 4096};
    const example_option options[] = {
        {"rounds", "N", "turns that each takes (default: 5)", .least = 1, .most = MOST_ROUNDS,
         .integer = &bench.rounds},
        {"mib", "N", "the size of the copy (default: 128)", .least = 1, .most = 4096,
         .integer = &bench.copy_mib},
        {"side", "N", "the largest picture (default: 4096)", .least = SMALLEST_SIDE, .most = 4096,
         .integer = &bench.largest_side},
        {"only", "PART", "runs one table", .choices = names, .text = &bench.only},
        {0},
    };
    const example_command command = {.summary = "Times the cell backend beside memcpy and spe.",
                                     .options = options};
    parse_command_line(argc, argv, &command, NULL);

    printf("A ratio is a median time over that of the first column. The target is for the second.\n");
    for (size_t i = 0; names[i]; i++)
        if (!bench.only || strcmp(bench.only, names[i]) == 0)
            parts[i](&bench);
    return EXIT_SUCCESS;
}
