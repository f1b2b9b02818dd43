/* bench_forks: fork and join on spe, beside plain recursion and OpenMP. docs/speed.md has the method. */
#include "common/checks.h"
#include "common/options.h"
#include "common/table.h"
#include "common/team.h"
#include "first_graph.h"
#include "works.h"

#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SERIAL, OPENMP, TASKS, FORKS, RUNTIMES };
enum { PROCESSES_A_TURN = 5, MOST_TURNS = MOST_ROUNDS / PROCESSES_A_TURN };

static const char *const names[] = {"Serial", "OpenMP", "Ceria's tasks", "Ceria's forks", NULL};
static const Works *const versions[] = {&serial_works, &openmp_works, &task_works, &fork_works};

/* One of the three is set. */
typedef struct Work {
    int fib, queens;
    Tree tree;
    int64_t answer;
} Work;

/* OpenMP may take minutes with the wrong number of threads, so it tries them on the small work. */
static const struct Case {
    const char *name;
    Work work, small;
} cases[] = {
    {"fib", {.fib = 35, .answer = 9227465}, {.fib = 20, .answer = 6765}},
    {"T3", {.tree = {42, 2000, 8, 0.124875}, .answer = 4112897}, {.tree = {42, 2000, 8, 0.118}}},
    {"queens", {.queens = 12, .answer = 14200}, {.queens = 10, .answer = 724}},
    {"T3L", {.tree = {7, 2000, 5, 0.200014}, .answer = 111345631}, {.tree = {7, 2000, 5, 0.19}}},
};

typedef struct Lane {
    int runtime;
    Work work;
} Lane;

static int64_t answer_of(const Works *works, const Work *work, bool counts_steps) {
    if (work->fib)
        return (counts_steps ? works->fib_in_steps : works->fib)(work->fib);
    return work->queens ? works->count_queens(work->queens) : works->count_nodes(&work->tree);
}

static void run_and_check(const Lane *lane, bool counts_steps) {
    int64_t answer = answer_of(versions[lane->runtime], &lane->work, counts_steps);
    if (answer != lane->work.answer)
        errx(EXIT_FAILURE, "%s: the answer is %" PRId64 ", not %" PRId64, names[lane->runtime], answer,
             lane->work.answer);
}

static void run(void *lane) {
    run_and_check(lane, false);
}

/* It comes from one more run, which is not timed. */
static void print_sharing(const Entrant *entrants) {
    printf("%-34s", "    threads at work, largest share");
    for (const Entrant *entrant = entrants; entrant < entrants + RUNTIMES; entrant++) {
        Sharing sharing = {1, 1};
        if (entrant->run && entrant != &entrants[SERIAL]) {
            take_sharing();
            if (entrant->is_openmp)
                begin_peer_turn(entrant->threads);
            run_and_check(entrant->state, true);
            if (entrant->is_openmp)
                end_peer_turn();
            sharing = take_sharing();
        }
        if (entrant->run)
            printf(" %10d %4.0f%%", sharing.threads, 100 * sharing.largest_share);
        else
            printf(" %16s", "");
    }
    printf("\n");
}

static void race_case(const struct Case *row, bool is_small, bool has_openmp, int rounds) {
    Work small = row->small;
    small.answer = small.answer ? small.answer : answer_of(&serial_works, &small, false);
    Lane lanes[RUNTIMES];
    Entrant entrants[RUNTIMES];
    for (int i = 0; i < RUNTIMES; i++) {
        bool sits_out = (i == TASKS && !small.tree.seed) || (i == OPENMP && !has_openmp);
        lanes[i] = (Lane){i, small};
        entrants[i] =
            (Entrant){sits_out ? NULL : run, &lanes[i], .is_openmp = i == OPENMP, .threads = i == OPENMP};
        if (i == OPENMP && !sits_out)
            choose_threads(&entrants[i], ce_get_info(tm).spes);
        lanes[i].work = is_small ? small : row->work;
        entrants[i].is_long = i != FORKS || lanes[i].work.answer > 100000000;
    }
    race_entrants(entrants, RUNTIMES, rounds);
    print_row((TableRow){entrants, RUNTIMES, .lead = lead_over(&entrants[FORKS], entrants, TASKS)}, "%s",
              row->name);
    printf("    speed-up over Serial: %.2f\n", lead_over(&entrants[FORKS], &entrants[SERIAL], 1));
    print_sharing(entrants);
}

int main(int argc, char **argv) {
    static const char *const choices[] = {"fib", "T3", "queens", "T3L", "first", NULL};
    int workers = 0, rounds = 5;
    bool is_small = false, skips_openmp = false;
    const char *only = NULL;
    const example_option options[] = {
        {"case", "NAME", "one of them (default: all but T3L)", .choices = choices, .text = &only},
        {"small", NULL, "small works, to check the program", .flag = &is_small},
        {"no-openmp", NULL, "leave OpenMP out", .flag = &skips_openmp},
        {"rounds", "N", "turns that each takes (default: 5)", 1, MOST_TURNS, .integer = &rounds},
        {"workers", "N", "threads (default: one a CPU)", 1, INT_MAX, .integer = &workers},
        {0},
    };
    parse_command_line(argc, argv,
                       &(example_command){.summary = "Times fork and join beside plain recursion and OpenMP.",
                                          .options = options},
                       NULL);
    if (!only || strcmp(only, "first") == 0)
        report_first_graph(workers, PROCESSES_A_TURN * rounds);
    if (only && strcmp(only, "first") == 0)
        return EXIT_SUCCESS;
    tm = open_backend("spe", workers);
    print_heading("Milliseconds", names);
    for (const struct Case *row = cases; row < cases + sizeof cases / sizeof *cases; row++)
        if (only ? strcmp(only, row->name) == 0 : strcmp(row->name, "T3L") != 0)
            race_case(row, is_small, !skips_openmp, rounds);
    must_succeed(NULL, ce_close(tm));
    return EXIT_SUCCESS;
}
