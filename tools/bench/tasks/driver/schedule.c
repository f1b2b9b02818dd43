/* Decides what runs when: an audition picks each runtime's best variant for a case, and then the rounds
 * go through every case and runtime in turn. */
#include "driver.h"

#include "common/timing.h"

#include <unistd.h>

/* What an entry may take beyond its timed runs. A peer so many times slower than the best of them decides no
 * ratio, and gets none. */
static const double SPARE_SECONDS_PER_ROUND = 0.25, FAR_BEHIND = 1.5;

/* The audition is round 0. */
static void show_progress(int round, const entry *e, const run_plan *plan) {
    if (!plan->is_verbose && isatty(STDERR_FILENO))
        fprintf(stderr, "round %d of %d: %s on %s\033[K\r", round, plan->rounds, e->what->name,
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
    show_progress(0, e, plan);
    return choose_variant(e, plan);
}

static bool is_far_behind(const row *r, const entry *e) {
    return e->runtime != CERIA && e->rounds > 0 && best_of(r, ALL_PEERS) &&
           e->median > FAR_BEHIND * best_of(r, ALL_PEERS)->median;
}

static void measure_round(const row *r, entry *e, int round, const run_plan *plan) {
    double budget = plan->rounds * (2 * plan->seconds + (is_far_behind(r, e) ? 0 : SPARE_SECONDS_PER_ROUND));
    if (e->state != MEASURED || e->seconds_spent > budget)
        return;
    show_progress(round, e, plan);
    double start = wall_seconds();
    measurement result;
    e->state = measure_once(e, &e->how, plan, &result);
    e->seconds_spent += wall_seconds() - start;
    e->figures[e->rounds] = result.figure;
    e->sharer_counts[e->rounds++] = result.sharers;
    e->sharers = (int)median(e->sharer_counts, (size_t)e->rounds);
    e->median = median(e->figures, (size_t)e->rounds);
    e->least = e->figures[0];
    e->most = e->figures[e->rounds - 1];
}

void measure_rows(row *rows, size_t count, const run_plan *plan) {
    for (size_t i = 0; i < count; i++)
        for (runtime_id runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
            entry *e = &rows[i].entries[runtime];
            *e = (entry){.what = &bench_cases[i], .runtime = runtime};
            e->state = enter(e, plan);
        }
    /* Each round starts a case with another runtime, so that none always follows the same one. */
    for (int round = 1; round <= plan->rounds; round++)
        for (size_t i = 0; i < count; i++)
            for (int turn = 0; turn < RUNTIME_COUNT; turn++)
                measure_round(&rows[i], &rows[i].entries[(round + turn) % RUNTIME_COUNT], round, plan);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\033[K");
}
