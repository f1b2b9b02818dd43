/* bench_cg: the example on spe, beside OpenMP loops. docs/speed.md has the method. */
#include "common/checks.h"
#include "common/options.h"
#include "common/table.h"
#include "openmp.h"

#include <err.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPENMP, CERIA, RUNTIMES };
enum { LONG_SIDE = 80 };

static const char *const names[] = {"OpenMP", "Ceria", NULL};

static TaskManager *tm;

/* The entrants take turns with the same memory. */
typedef struct Problem {
    Sparse a;
    double *b, *x, tolerance;
    Workspace w;
    const char *solver; /* who has left an x to check, or NULL */
    int iterations;
} Problem;

static void run_openmp(void *state) {
    Problem *problem = state;
    problem->iterations =
        solve_with_openmp(&problem->a, problem->b, problem->x, problem->w, problem->tolerance);
    problem->solver = names[OPENMP];
}

static void run_ceria(void *state) {
    Problem *problem = state;
    must_succeed(tm, solve(tm, &problem->a, problem->b, problem->x, problem->w, problem->tolerance,
                           &problem->iterations));
    problem->solver = names[CERIA];
}

static void check_and_clear(void *state) {
    Problem *problem = state;
    if (problem->solver && !(residual(&problem->a, problem->b, problem->x) < 1.01 * problem->tolerance))
        errx(EXIT_FAILURE, "%s's solution is wrong", problem->solver);
    memset(problem->x, 0, (size_t)problem->a.rows * sizeof *problem->x);
    problem->solver = NULL;
}

static double *new_vector(const Sparse *a) {
    size_t bytes = (size_t)a->rows * sizeof(double);
    return memset(must_exist(tm, ce_allocate(tm, bytes)), 0, bytes);
}

static void race_side(int side, double tolerance, int rounds) {
    Sparse a;
    if (!create_poisson(tm, side, &a))
        errx(EXIT_FAILURE, "%s", ce_error(tm));
    Problem problem = {a, new_vector(&a), new_vector(&a), tolerance,
                       .w = {new_vector(&a), new_vector(&a), new_vector(&a)}};
    fill_right_side(problem.b, a.rows, 1);
    Entrant entrants[RUNTIMES] = {
        {run_openmp, &problem, check_and_clear, .is_long = side >= LONG_SIDE, .is_openmp = true},
        {run_ceria, &problem, check_and_clear, .is_long = side >= LONG_SIDE}};
    choose_threads(&entrants[OPENMP], ce_get_info(tm).spes);
    race_entrants(entrants, RUNTIMES, rounds);
    check_and_clear(&problem);
    print_row((TableRow){entrants, RUNTIMES, lead_over(&entrants[CERIA], entrants, CERIA),
                         .scale = 1e3 / fmax(1, problem.iterations)},
              "%d, %d", a.rows, problem.iterations);
    print_threads(entrants, RUNTIMES);
    destroy_sparse(tm, &a);
    double *vectors[] = {problem.b, problem.x, problem.w.r, problem.w.p, problem.w.q};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        ce_free(tm, vectors[i]);
}

int main(int argc, char **argv) {
    int side = 0, rounds = 0, workers = 0;
    double tolerance = 1e-8;
    const example_option options[] = {
        {"side", "N", "one side of the cube (default: 22, 47, 100 and 216)", 1, LARGEST_SIDE,
         .integer = &side},
        {"tolerance", "T", "of the residual (default: 1e-8)", 1e-10, 1, .real = &tolerance},
        {"rounds", "N", "turns that each takes (default: 15, or 3 from a side of 80)", 1, MOST_ROUNDS,
         .integer = &rounds},
        {"workers", "N", "threads (default: one a CPU)", 1, INT_MAX, .integer = &workers},
        {0},
    };
    parse_command_line(argc, argv,
                       &(example_command){.summary = "Times cg beside OpenMP.", .options = options}, NULL);
    tm = open_backend("spe", workers);
    printf("Microseconds an iteration, over a whole solve.\n");
    print_heading("Unknowns, iterations", names);
    for (const int *next = side ? (const int[]){side, 0} : (const int[]){22, 47, 100, 216, 0}; *next; next++)
        race_side(*next, tolerance, rounds ? rounds : *next >= LONG_SIDE ? 3 : 15);
    must_succeed(NULL, ce_close(tm));
    return EXIT_SUCCESS;
}
