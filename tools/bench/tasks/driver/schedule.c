/* Decides what runs when: an audition picks each runtime's best variant for a case, and then the rounds
 * go through every case and runtime in turn. */
#include "driver.h"

#include "common/timing.h"

#include <math.h>
#include <unistd.h>

/* What an entry may take beyond its timed runs. A peer so many times slower than the best of them decides no
 * ratio, and gets none. */
static const double SPARE_SECONDS_PER_ROUND = 0.25, FAR_BEHIND = 1.5;

/* The audition is round 0. */
static void show_progress(size_t round, const entry *e) {
    if (!e->plan->is_verbose && isatty(STDERR_FILENO))
        fprintf(stderr, "round %zu of %d: %s on %s\033[K\r", round, e->plan->rounds, e->what->name,
                runtime_names[e->runtime]);
}

static bool takes_part(const entry *e) {
    if (e->runtime == SERIAL)
        return suits_fewer_threads(e->what);
    return e->runtime == CERIA || peers_of(e->what) & 1u << e->runtime;
}

static outcome enter(entry *e, const run_plan *plan) {
    if (!takes_part(e) || !matches_any(plan->cases, e->what->name) ||
        !matches_any(plan->runtimes, runtime_names[e->runtime]))
        return LEFT_OUT;
    if (!is_present(e->runtime))
        return ABSENT;
    show_progress(0, e);
    return choose_variant(e, plan);
}

static bool is_far_behind(const entry *e) {
    const Entrant *peers = e->timed - e->runtime + FIRST_PEER;
    return e->runtime != CERIA && lead_over(e->timed, peers, PEER_COUNT) < 1 / FAR_BEHIND;
}

/* An entry that fails or times out loses its earlier figures too. */
static double measure_round(void *state) {
    entry *e = state;
    const run_plan *plan = e->plan;
    double budget = plan->rounds * (2 * plan->seconds + (is_far_behind(e) ? 0 : SPARE_SECONDS_PER_ROUND));
    if (e->state != MEASURED || e->seconds_spent > budget)
        return NAN;
    size_t round = e->timed->samples + 1;
    show_progress(round, e);
    double start = wall_seconds();
    measurement result;
    e->state = measure_once(e, &e->how, plan, &result);
    e->seconds_spent += wall_seconds() - start;
    e->sharer_counts[round - 1] = result.sharers;
    e->sharers = (int)median(e->sharer_counts, round);
    if (e->state != MEASURED)
        e->timed->samples = 0;
    return e->state == MEASURED ? result.figure : NAN;
}

void measure_rows(row *rows, size_t count, const run_plan *plan) {
    Entrant *entrants = allocate(count * RUNTIME_COUNT, sizeof *entrants), *next = entrants;
    for (size_t i = 0; i < count; i++)
        for (runtime_id runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
            entry *e = &rows[i].entries[runtime];
            *next = (Entrant){.measure = measure_round, .state = e};
            *e = (entry){.what = &bench_cases[i], .runtime = runtime, .timed = next++, .plan = plan};
            e->state = enter(e, plan);
        }
    race_heats(entrants, count, RUNTIME_COUNT, plan->rounds);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\033[K");
}
