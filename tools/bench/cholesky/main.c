/* bench_cholesky: the example on spe, beside StarPU and OpenMP. docs/cholesky.md has the method. */
#include "common/entrants.h"
#include "common/options.h"
#include "common/team.h"
#include "factor.h"
#include "peers.h"

#include <err.h>
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STARPU, OPENMP, CERIA, RUNTIMES };
enum { SMALL_SIDE = 32, LONG_SIZE = 1500, LEAST_TILES = 4, MOST_TILES = 32 };

static const char *const names[] = {"StarPU", "OpenMP", "Ceria", NULL};

static TaskManager *tm;
static int workers;

typedef struct Lane {
    int runtime;
    Matrix a;
    bool is_factored;
} Lane;

static void run(void *state) {
    Lane *lane = state;
    if (lane->runtime == CERIA)
        must_succeed(tm, factor(tm, &lane->a));
    else
        (lane->runtime == STARPU ? factor_with_starpu : factor_with_openmp)(&lane->a);
    lane->is_factored = true;
}

static void check(Lane *lane) {
    if (lane->runtime == STARPU)
        unregister_tiles();
    if (lane->is_factored && !(residual(&lane->a) < 1e-13))
        errx(EXIT_FAILURE, "%s's factor is wrong", names[lane->runtime]);
}

static void check_and_refill(void *state) {
    Lane *lane = state;
    check(lane);
    fill_matrix(&lane->a);
    if (lane->runtime == STARPU)
        register_tiles(&lane->a);
}

static void set_openmp_awake(bool awake) {
    if (awake)
        begin_peer_turn(workers);
    else
        end_peer_turn();
}

/* Each runtime with tiles of its own side. The figures are GFLOP/s. */
static void race_at(int size, const int sides[RUNTIMES], int rounds, Figure rates[RUNTIMES]) {
    void (*const wakers[RUNTIMES])(bool) = {set_starpu_awake, set_openmp_awake};
    Lane lanes[RUNTIMES];
    Entrant entrants[RUNTIMES];
    for (int i = 0; i < RUNTIMES; i++) {
        lanes[i] = (Lane){i, {size, sides[i], .seed = 1, .diagonal = 1 + sqrt(size)}, false};
        lanes[i].a.tiles = must_exist(tm, ce_allocate(tm, matrix_bytes(&lanes[i].a)));
        entrants[i] = (Entrant){run, &lanes[i], check_and_refill, wakers[i], .is_long = size >= LONG_SIZE};
    }
    race_entrants(entrants, RUNTIMES, rounds);
    for (int i = 0; i < RUNTIMES; i++) {
        rates[i] = (Figure){pow(size, 3) / 3e6 / entrants[i].wall.median_ms, entrants[i].wall.spread};
        set_starpu_awake(true);
        check(&lanes[i]);
        set_starpu_awake(false);
        ce_free(tm, lanes[i].a.tiles);
    }
}

static void print_rates(const int sides[RUNTIMES], const Figure rates[RUNTIMES], bool is_best) {
    char label[64];
    snprintf(label, sizeof label, is_best ? "best: %d, %d, %d" : "%d", sides[0], sides[1], sides[2]);
    bool is_small = !is_best && sides[0] == SMALL_SIDE;
    double rival = is_small ? rates[STARPU].value : fmax(rates[STARPU].value, rates[OPENMP].value);
    print_row(label, rates, RUNTIMES, rates[CERIA].value / rival,
              (Target){is_small  ? 2
                       : is_best ? 0.97
                                 : 0,
                       0});
}

static void race_alike(int size, int side, int rounds, Figure rates[RUNTIMES]) {
    const int sides[RUNTIMES] = {side, side, side};
    race_at(size, sides, rounds, rates);
    print_rates(sides, rates, false);
}

/* The best sides race again, since the figures that chose them were partly luck. */
static void race_best(int size, int rounds) {
    static const int candidates[] = {48, 64, 96, 128, 192, 256, 384, 512, 768, 1024};
    int best[RUNTIMES] = {size, size, size};
    Figure rates[RUNTIMES];
    double best_rates[RUNTIMES] = {0};
    for (size_t c = 0; c < sizeof candidates / sizeof *candidates; c++) {
        if (candidates[c] * (LEAST_TILES - 1) >= size || candidates[c] * MOST_TILES < size)
            continue;
        race_alike(size, candidates[c], (rounds + 2) / 3, rates);
        for (int i = 0; i < RUNTIMES; i++) {
            best[i] = rates[i].value > best_rates[i] ? candidates[c] : best[i];
            best_rates[i] = fmax(best_rates[i], rates[i].value);
        }
    }
    race_at(size, best, rounds, rates);
    print_rates(best, rates, true);
}

static void race_size(int size, int side, int rounds) {
    char title[64];
    snprintf(title, sizeof title, "%d x %d, in tiles of", size, size);
    print_heading(title, names);
    race_alike(size, side ? side : SMALL_SIDE, rounds, (Figure[RUNTIMES]){0});
    if (!side)
        race_best(size, rounds);
}

int main(int argc, char **argv) {
    int size = 0, side = 0, rounds = 0;
    const example_option options[] = {
        {"size", "N", "one size (default: 500, 2000 and 6400)", 1, 100000, .integer = &size},
        {"tile", "N", "one side (default: 32, and each runtime's best)", 1, 4096, .integer = &side},
        {"rounds", "N", "turns that each takes (default: 15, or 3 above 4000)", 1, MOST_ROUNDS,
         .integer = &rounds},
        {"workers", "N", "threads (default: one a CPU)", 1, INT_MAX, .integer = &workers},
        {0},
    };
    parse_command_line(
        argc, argv,
        &(example_command){.summary = "Times cholesky beside StarPU and OpenMP.", .options = options}, NULL);
    /* The peers allocate for each task, and are quicker on a heap that never shrinks. */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_TOP_PAD, 64 << 20);
    must_succeed(NULL, ce_open(&tm, &(ce_options){.backend = "spe", .workers = workers}));
    workers = ce_get_info(tm).spes;
    printf("GFLOP/s and the interquartile range, with %d threads; StarPU has %d.\n", workers,
           open_starpu(workers));
    printf("The ratio is to StarPU in tiles of %d, and otherwise to the better peer.\n", SMALL_SIDE);
    for (const int *next = size ? (const int[]){size, 0} : (const int[]){500, 2000, 6400, 0}; *next; next++)
        race_size(*next, side, rounds ? rounds : *next > 4000 ? 3 : 15);
    close_starpu();
    must_succeed(NULL, ce_close(tm));
    return EXIT_SUCCESS;
}
