/* bench_sort: the sort example beside oneTBB, libstdc++ and Highway. docs/sort.md has the method. */
#include "common/options.h"
#include "common/team.h"
#include "common/timing.h"
#include "common/turns.h"
#include "peers.h"
#include "sort/keys.h"
#include "sort/sort.h"

#include <err.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALL_COUNT = 10000, USUAL_COUNT = 1 << 25, TURN_MS = 30, UNIFORM_TARGET = 4 };
enum { CERIA, TBB, LIBSTDCXX, VQSORT, SORTERS };

static const struct {
    const char *name;
    void (*sort)(uint32_t *keys, size_t count, int threads);
} sorters[SORTERS] = {{"Ceria", NULL},
                      {"oneTBB", sort_with_tbb},
                      {"libstdc++", sort_with_libstdcxx},
                      {"vqsort", sort_with_vqsort}};

typedef struct Race {
    TaskManager *tm;
    int threads, rounds;
    Distribution distribution;
    size_t count;
    uint32_t *keys;
} Race;

static double time_sort(const Race *race, int sorter, uint64_t seed) {
    generate_keys(race->keys, race->count, race->distribution, seed);
    Survey before = survey_keys(race->keys, race->count);
    double start = now_ms();
    if (sorter == CERIA)
        must_succeed(race->tm, sort_keys(race->tm, race->keys, race->count));
    else
        sorters[sorter].sort(race->keys, race->count, race->threads);
    double ms = now_ms() - start;
    Survey after = survey_keys(race->keys, race->count);
    if (after.descents != 0 || after.content != before.content)
        errx(EXIT_FAILURE, "%s sorted %zu keys wrongly", sorters[sorter].name, race->count);
    return ms;
}

/* Short sorts repeat on new keys, which no branch predictor has learned. The last one counts, and the rest
 * outlast the spinning of the previous sorter's threads. */
static double take_turn(const Race *race, int sorter, int round) {
    if (sorter == LIBSTDCXX)
        begin_peer_turn(race->threads);
    double start = now_ms(), ms;
    uint64_t seed = (uint64_t)round << 32;
    do
        ms = time_sort(race, sorter, ++seed);
    while (now_ms() - start < TURN_MS);
    if (sorter == LIBSTDCXX)
        end_peer_turn();
    return ms;
}

static void run_race(Race race) {
    race.keys = must_exist(race.tm, ce_allocate(race.tm, race.count * sizeof *race.keys));
    double times[SORTERS][MOST_ROUNDS], ns[SORTERS];
    for (int round = 0; round < race.rounds; round++)
        for (int sorter = 0; sorter < SORTERS; sorter++)
            times[sorter][round] = take_turn(&race, sorter, round);
    ce_free(race.tm, race.keys);

    printf("%10zu %-10s", race.count, distribution_names[race.distribution]);
    for (int sorter = 0; sorter < SORTERS; sorter++) {
        ns[sorter] = median(times[sorter], (size_t)race.rounds) * 1e6 / (double)race.count;
        printf(" %9.2f", ns[sorter]);
    }
    double lead = fmin(ns[TBB], ns[LIBSTDCXX]) / ns[CERIA];
    int target = race.distribution == UNIFORM && race.count == USUAL_COUNT ? UNIFORM_TARGET : 1;
    printf(" %6.2fx%s\n", lead, race.distribution != SORTED && lead < target ? "  misses the target" : "");
    fflush(stdout);
}

static void race_distributions(Race race, size_t count, const char *only) {
    race.count = count;
    for (race.distribution = UNIFORM; race.distribution < DISTRIBUTIONS; race.distribution++)
        if (!only || distribution_named(only) == race.distribution)
            run_race(race);
}

static int usable_cpus(void) {
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        err(EXIT_FAILURE, "sched_getaffinity");
    return CPU_COUNT(&cpus);
}

int main(int argc, char **argv) {
    Race race = {.rounds = 3};
    int count = 0;
    const char *only = NULL;
    const example_option own_options[] = {
        {"count", "N", "one size, in place of three", .least = 1, .most = INT_MAX, .integer = &count},
        {"distribution", "NAME", "one kind of keys", .choices = distribution_names, .text = &only},
        {"rounds", "N", "turns that each takes (default: 3)", .least = 1, .most = MOST_ROUNDS,
         .integer = &race.rounds},
        {0},
    };
    const example_command command = {.summary = "Times the sort example beside three other sorts.",
                                     .options = own_options};
    ce_options options = {0};
    parse_command_line(argc, argv, &command, &options);
    must_succeed(NULL, ce_open(&race.tm, &options));
    ce_info info = ce_get_info(race.tm);
    race.threads = info.spes && info.spes < usable_cpus() ? info.spes : usable_cpus();

    printf("Nanoseconds a key, on %s (%s). oneTBB and libstdc++ have %d threads, and the lead is over the "
           "better.\n",
           info.backend, info.device, race.threads);
    printf("%10s %-10s", "Keys", "");
    for (int sorter = 0; sorter < SORTERS; sorter++)
        printf(" %9s", sorters[sorter].name);
    printf(" %7s\n", "Lead");
    race_distributions(race, count ? (size_t)count : SMALL_COUNT, only);
    if (!count) {
        race_distributions(race, USUAL_COUNT, only);
        race_distributions(race, (size_t)10 * USUAL_COUNT, only ? only : distribution_names[UNIFORM]);
    }
    ce_close(race.tm);
    return EXIT_SUCCESS;
}
