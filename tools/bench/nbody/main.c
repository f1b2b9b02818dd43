/* bench_nbody: updates that commute, on spe beside StarPU and OpenMP. docs/speed.md has the method. */
#include "bodies.h"
#include "common/checks.h"
#include "common/options.h"
#include "common/random.h"
#include "common/support.h"
#include "common/table.h"
#include "starpu/workers.h"

#include <ceria/task.h>
#include <err.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SERIAL, STARPU, STARPU_ARBITER, OPENMP, CERIA, RUNTIMES };

static const char *const names[] = {"Serial", "StarPU", "StarPU, arbiter", "OpenMP", "Ceria", NULL};

static TaskManager *tm;
static World world, expected;

static int pair(SchedTask *s, void *rbuf, void *wbuf) {
    attract((int)ce_get_param(s, 0), ce_get_input(s, rbuf, 0), ce_get_input(s, rbuf, 1),
            ce_get_output(s, wbuf, 0), ce_get_output(s, wbuf, 1));
    return 0;
}
CE_DEFINE_CPU_TASK(pair);

static void attract_with_ceria(const World *all) {
    for (int i = 0; i < all->blocks; i++) {
        for (int j = i + 1; j < all->blocks; j++) {
            HTask t = ce_create_task(tm, CE_TASK(pair));
            for (size_t side = 0; side < 2; side++) {
                ce_set_input(t, side, &all->places[side ? j : i], sizeof(Block));
                ce_set_output(t, side, &all->forces[side ? j : i], sizeof(Block));
                ce_commute(t, side);
            }
            ce_set_param(t, 0, all->bodies);
            ce_spawn(t);
        }
    }
    must_succeed(tm, ce_wait_all(tm));
}

typedef struct Lane {
    int runtime;
    const Entrant *entrant;
} Lane;

static const Lane *unchecked;

static void run(void *state) {
    static void (*const ways[RUNTIMES])(const World *) = {
        attract_serially, attract_with_starpu, attract_with_starpu, attract_with_openmp, attract_with_ceria};
    unchecked = state;
    ways[unchecked->runtime](&world);
}

static void check_and_clear(void *unused) {
    for (int i = 0; i < world.blocks && unchecked; i++) {
        for (int j = 0; j < world.bodies; j++) {
            Vector *force = &world.forces[i].at[j], right = expected.forces[i].at[j];
            if (!(fabs(force->x - right.x) + fabs(force->y - right.y) + fabs(force->z - right.z) < 1e-6))
                errx(EXIT_FAILURE, "%s's forces are wrong", names[unchecked->runtime]);
            *force = (Vector){0};
        }
    }
    unchecked = NULL;
}

static void begin_starpu_turn(void *state) {
    const Lane *lane = state;
    wake_starpu(NULL);
    resize_starpu(lane->entrant->threads);
    register_forces(&world, lane->runtime == STARPU_ARBITER);
}

static void end_starpu_turn(void *unused) {
    unregister_forces(&world);
    pause_starpu(NULL);
}

static void attract_expected(void *unused) {
    attract_serially(&expected);
}

/* A pair's time grows with the square of its bodies. */
static int bodies_for(double microseconds, int pairs) {
    expected.bodies = 32;
    Entrant trial = {.run = attract_expected};
    race_entrants(&trial, 1, 2);
    return (int)fmin(MOST_BODIES,
                     fmax(1, round(expected.bodies * sqrt(microseconds * pairs / 1e3 / trial.least))));
}

static void race_pairs(double microseconds, int workers, int most_starpu_workers, int rounds) {
    int pairs = world.blocks * (world.blocks - 1) / 2;
    world.bodies = expected.bodies = bodies_for(microseconds, pairs);
    memset(expected.forces, 0, (size_t)world.blocks * sizeof(Block));
    attract_serially(&expected);
    Lane lanes[RUNTIMES];
    Entrant entrants[RUNTIMES];
    for (int i = 0; i < RUNTIMES; i++) {
        bool is_starpu = i == STARPU || i == STARPU_ARBITER;
        lanes[i] = (Lane){i, &entrants[i]};
        entrants[i] = (Entrant){run,
                                &lanes[i],
                                check_and_clear,
                                is_starpu ? begin_starpu_turn : NULL,
                                is_starpu ? end_starpu_turn : NULL,
                                .is_openmp = i == OPENMP};
        if (is_starpu || i == OPENMP)
            choose_threads(&entrants[i], is_starpu ? most_starpu_workers : workers);
    }
    race_entrants(entrants, RUNTIMES, rounds);
    check_and_clear(NULL);
    print_row((TableRow){entrants, RUNTIMES, lead_over(&entrants[CERIA], &entrants[STARPU], CERIA - STARPU),
                         .scale = 1e3 / pairs},
              "%d, %d", pairs, world.bodies);
    print_threads(entrants, RUNTIMES);
}

int main(int argc, char **argv) {
    int blocks = 32, rounds = 9, workers = 0;
    double microseconds = 5;
    const example_option options[] = {
        {"blocks", "N", "of bodies (default: 32, which make 496 pairs)", 2, 1000, .integer = &blocks},
        {"pair", "US", "microseconds that a pair of blocks should take (default: 5)", 0, 500,
         .real = &microseconds},
        {"rounds", "N", "turns that each takes (default: 9)", 1, MOST_ROUNDS, .integer = &rounds},
        {"workers", "N", "threads (default: one a CPU)", 1, INT_MAX, .integer = &workers},
        {0},
    };
    parse_command_line(
        argc, argv,
        &(example_command){.summary = "Times ce_commute beside StarPU and OpenMP.", .options = options},
        NULL);
    /* The peers allocate for each task, and are quicker on a heap that never shrinks. */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_TOP_PAD, 64 << 20);
    tm = open_backend("spe", workers);
    world = expected = (World){blocks, .places = allocate((size_t)blocks, sizeof(Block))};
    world.forces = allocate((size_t)blocks, sizeof(Block));
    expected.forces = allocate((size_t)blocks, sizeof(Block));
    for (uint64_t i = 0; i < (uint64_t)blocks * MOST_BODIES; i++)
        world.places[i / MOST_BODIES].at[i % MOST_BODIES] =
            (Vector){random_unit(1, i), random_unit(2, i), random_unit(3, i)};
    printf("Microseconds for all the pairs, over their number.\n");
    print_heading("Pairs, bodies in a block", names);
    race_pairs(microseconds, ce_get_info(tm).spes, open_starpu(ce_get_info(tm).spes), rounds);
    close_starpu();
    must_succeed(NULL, ce_close(tm));
    return EXIT_SUCCESS;
}
