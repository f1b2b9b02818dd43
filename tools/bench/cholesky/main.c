/* bench_cholesky: the example on spe, beside StarPU and OpenMP. docs/speed.md has the method. */
#include "common/checks.h"
#include "common/options.h"
#include "common/table.h"
#include "factor.h"
#include "peers.h"
#include "starpu/workers.h"

#include <err.h>
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SERIAL, STARPU, OPENMP, CERIA, RUNTIMES };
enum { SMALL_SIDE = 32, LONG_SIZE = 1500, LEAST_TILES = 4, MOST_TILES = 32 };

static const char *const names[] = {"Serial", "StarPU", "OpenMP", "Ceria", NULL};

static TaskManager *tm;
static int workers, most_starpu_workers;
static bool is_in_place, has_one_peer;

typedef struct Lane {
    int runtime;
    Matrix a;
    bool is_factored;
    const Entrant *entrant;
} Lane;

static void run(void *state) {
    Lane *lane = state;
    if (lane->runtime == CERIA)
        must_succeed(tm, factor(tm, &lane->a));
    else if (lane->runtime == STARPU)
        factor_with_starpu(&lane->a);
    else
        (lane->runtime == SERIAL ? factor_serially : factor_with_openmp)(&lane->a);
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
    if (lane->runtime == STARPU) {
        resize_starpu(lane->entrant->threads);
        register_tiles(&lane->a);
    }
}

typedef struct Heat {
    int size, sides[RUNTIMES], rounds;
    bool is_sweep; /* of the sides, in which the peers keep all their threads */
    Entrant entrants[RUNTIMES];
} Heat;

static void run_heat(Heat *heat) {
    const int most_threads[RUNTIMES] = {
        [SERIAL] = !has_one_peer, [STARPU] = has_one_peer ? 0 : most_starpu_workers, [OPENMP] = workers};
    int size = heat->size;
    Lane lanes[RUNTIMES];
    Entrant *entrants = heat->entrants;
    for (int i = 0; i < RUNTIMES; i++) {
        lanes[i] = (Lane){
            i,
            {size, heat->sides[i], .seed = 1, .diagonal = 1 + sqrt(size), .leading = is_in_place ? size : 0},
            false,
            &entrants[i]};
        lanes[i].a.tiles = must_exist(tm, ce_allocate(tm, matrix_bytes(&lanes[i].a)));
        entrants[i] = (Entrant){has_one_peer && i < OPENMP ? NULL : run,
                                &lanes[i],
                                check_and_refill,
                                i == STARPU ? wake_starpu : NULL,
                                i == STARPU ? pause_starpu : NULL,
                                .is_long = size >= LONG_SIZE,
                                .threads = most_threads[i],
                                .is_openmp = i == OPENMP};
        if (i != CERIA && entrants[i].run && !heat->is_sweep)
            choose_threads(&entrants[i], most_threads[i]);
    }
    race_entrants(entrants, RUNTIMES, heat->rounds);
    for (int i = 0; i < RUNTIMES; i++) {
        wake_starpu(NULL);
        check(&lanes[i]);
        pause_starpu(NULL);
        ce_free(tm, lanes[i].a.tiles);
    }
}

static void print_heat(const Heat *heat, bool is_best) {
    const int *sides = heat->sides;
    const Entrant *entrants = heat->entrants;
    TableRow row = {entrants, RUNTIMES, lead_over(&entrants[CERIA], entrants, CERIA),
                    .amount = pow(heat->size, 3) / 3e6};
    if (is_best && has_one_peer)
        print_row(row, "best: %d, %d", sides[OPENMP], sides[CERIA]);
    else
        print_row(row, is_best ? "best: %d, %d, %d, %d" : "%d", sides[0], sides[1], sides[2], sides[3]);
    if (!heat->is_sweep)
        print_threads(entrants, RUNTIMES);
    row.lead = lead_over(&entrants[CERIA], &entrants[STARPU], 1);
    if (!is_best && !has_one_peer && sides[0] == SMALL_SIDE)
        print_row(row, "  against StarPU alone");
}

static void race_alike(Heat *heat, int side) {
    for (int i = 0; i < RUNTIMES; i++)
        heat->sides[i] = side;
    run_heat(heat);
    print_heat(heat, false);
}

/* The best sides race again, since the figures that chose them were partly luck. */
static void race_best(int size, int rounds) {
    static const int candidates[] = {48, 64, 96, 128, 192, 256, 384, 512, 768, 1024};
    Heat best = {size, {size, size, size, size}, .rounds = rounds};
    Heat sweep = {size, .rounds = (rounds + 2) / 3, .is_sweep = true};
    double best_ms[RUNTIMES] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (size_t c = 0; c < sizeof candidates / sizeof *candidates; c++) {
        if (candidates[c] * (LEAST_TILES - 1) >= size || candidates[c] * MOST_TILES < size)
            continue;
        race_alike(&sweep, candidates[c]);
        for (int i = 0; i < RUNTIMES; i++) {
            best.sides[i] = sweep.entrants[i].time.value < best_ms[i] ? candidates[c] : best.sides[i];
            best_ms[i] = fmin(best_ms[i], sweep.entrants[i].time.value);
        }
    }
    run_heat(&best);
    print_heat(&best, true);
}

static void race_size(int size, int side, int rounds) {
    char title[64];
    snprintf(title, sizeof title, "%d%s, in tiles of", size, is_in_place ? " in place" : " packed");
    print_heading(title, names);
    race_alike(&(Heat){size, .rounds = rounds}, side ? side : SMALL_SIDE);
    if (!side)
        race_best(size, rounds);
}

/* Each that is 0 takes its defaults. */
static void race_sizes(int size, int side, int rounds) {
    for (const int *next = size ? (const int[]){size, 0} : (const int[]){500, 2000, 6400, 0}; *next; next++)
        race_size(*next, side, rounds ? rounds : *next > 4000 ? 3 : 15);
}

int main(int argc, char **argv) {
    int size = 0, side = 0, rounds = 0;
    const char *layout = NULL;
    const example_option options[] = {
        {"size", "N", "one size (default: 500, 2000 and 6400)", 1, 100000, .integer = &size},
        {"tile", "N", "one side (default: 32, and each runtime's best)", 1, 4096, .integer = &side},
        {"layout", "NAME", "one layout", .choices = (const char *const[]){"packed", "lapack", NULL},
         .text = &layout},
        {"one-peer", NULL, "races OpenMP alone", .flag = &has_one_peer},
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
    tm = open_backend("spe", workers);
    workers = ce_get_info(tm).spes;
    most_starpu_workers = open_starpu(workers);
    printf("GFLOP/s, with up to %d threads; StarPU has up to %d.\n", workers, most_starpu_workers);
    if (!layout || strcmp(layout, "packed") == 0)
        race_sizes(size, side, rounds);
    is_in_place = true;
    if (!layout || strcmp(layout, "lapack") == 0)
        race_sizes(size, side, rounds);
    close_starpu();
    must_succeed(NULL, ce_close(tm));
    return EXIT_SUCCESS;
}
