/* Decides what runs when: an audition picks each runtime's best variant for a case, and then the rounds
 * go through every case and runtime in turn. */
#include "driver.h"

#include "common/timing.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* These keep slow runtimes from taking most of the run. */
static const double AUDITION_SECONDS = 0.4, SPARE_SECONDS_PER_ROUND = 0.25;
enum { SCREENING_SHRINK = 8, MOST_HEARINGS = 3 };
/* A variant this many times slower than the best gets no further hearing. */
static const double HOPELESS = 2;

typedef struct candidate {
    char variant[LINE_BYTES];
    double figure, seconds; /* of its latest hearing, and how long that took */
} candidate;

typedef struct shortlist {
    int count;
    candidate candidates[MOST_VARIANTS];
    double best_figure;
} shortlist;

bool matches_any(const char *patterns, const char *name) {
    char copy[LINE_BYTES], *rest = copy;
    snprintf(copy, sizeof copy, "%s", patterns);
    for (char *glob; (glob = strsep(&rest, ","));)
        if (fnmatch(glob, name, FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

/* The audition is round 0. */
static void show_progress(int round, const entry *e, const run_plan *plan) {
    if (!plan->is_verbose && isatty(STDERR_FILENO))
        fprintf(stderr, "round %d of %d: %s on %s\033[K\r", round, plan->rounds, e->what->name,
                runtime_names[e->runtime]);
}

static shortlist list_candidates(const entry *e, const run_plan *plan) {
    shortlist list = {.best_figure = INFINITY};
    char variants[MOST_VARIANTS][LINE_BYTES], form[LINE_BYTES];
    for (int i = 0, count = list_variants(e, variants); i < count; i++) {
        snprintf(form, sizeof form, "%.*s", (int)strcspn(variants[i], " "), variants[i]);
        if (matches_any(plan->forms, form))
            memcpy(list.candidates[list.count++].variant, variants[i], LINE_BYTES);
    }
    return list;
}

/* Measures each candidate once, and gives the entry the best so far. One that times out merely loses. */
static outcome hear(entry *e, shortlist *list, const run_plan *plan) {
    for (candidate *c = list->candidates; c < list->candidates + list->count; c++) {
        double start = wall_seconds();
        outcome result = measure_once(e, c->variant, plan, &c->figure);
        c->seconds = wall_seconds() - start;
        if (result == FAILED || result == UNSUPPORTED)
            return result;
        if (result == TIMED_OUT)
            c->figure = INFINITY;
        if (c->figure < list->best_figure) {
            list->best_figure = c->figure;
            memcpy(e->variant, c->variant, LINE_BYTES);
        }
    }
    return MEASURED;
}

/* Returns how long the remaining candidates took. */
static double drop_hopeless(shortlist *list) {
    int kept = 0;
    double seconds = 0;
    for (int i = 0; i < list->count; i++)
        if (list->candidates[i].figure <= HOPELESS * list->best_figure) {
            seconds += list->candidates[i].seconds;
            list->candidates[kept++] = list->candidates[i];
        }
    list->count = kept;
    return seconds;
}

/* Screens every variant at a small size, then hears the close ones at full size if they are quick enough.
 * No figure from here is reported. */
static outcome audition(entry *e, shortlist *list, const run_plan *plan) {
    run_plan brief = *plan;
    brief.seconds /= 5;
    run_plan small = brief;
    small.shrink = plan->shrink > SCREENING_SHRINK ? plan->shrink : SCREENING_SHRINK;
    small.timeout_seconds = plan->timeout_seconds / 3;
    outcome result = hear(e, list, &small);
    if (result != MEASURED || drop_hopeless(list) > AUDITION_SECONDS / 2 || small.shrink == plan->shrink)
        return result;

    list->best_figure = INFINITY;
    double end = wall_seconds() + AUDITION_SECONDS;
    for (int i = 0; i < MOST_HEARINGS && result == MEASURED && list->count > 1 && wall_seconds() < end; i++) {
        result = hear(e, list, &brief);
        drop_hopeless(list);
    }
    return result;
}

static outcome choose_variant(entry *e, const run_plan *plan) {
    bool takes_part = e->runtime == CERIA || peers_of(e->what) & 1u << e->runtime;
    if (!takes_part || !matches_any(plan->cases, e->what->name) ||
        !matches_any(plan->runtimes, runtime_names[e->runtime]))
        return LEFT_OUT;
    if (!is_present(e->runtime))
        return ABSENT;
    show_progress(0, e, plan);
    shortlist list = list_candidates(e, plan);
    if (list.count == 0)
        return UNSUPPORTED;
    memcpy(e->variant, list.candidates[0].variant, LINE_BYTES);
    return list.count == 1 ? MEASURED : audition(e, &list, plan);
}

static void measure_round(entry *e, int round, const run_plan *plan) {
    double budget = plan->rounds * (2 * plan->seconds + SPARE_SECONDS_PER_ROUND);
    if (e->state != MEASURED || e->seconds_spent > budget)
        return;
    show_progress(round, e, plan);
    double start = wall_seconds();
    e->state = measure_once(e, e->variant, plan, &e->figures[e->rounds++]);
    e->seconds_spent += wall_seconds() - start;
    e->median = median(e->figures, (size_t)e->rounds);
    e->least = e->figures[0];
    e->most = e->figures[e->rounds - 1];
}

void measure_rows(row *rows, size_t count, const run_plan *plan) {
    for (size_t i = 0; i < count; i++)
        for (runtime_id runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
            entry *e = &rows[i].entries[runtime];
            *e = (entry){.what = &bench_cases[i], .runtime = runtime};
            e->state = choose_variant(e, plan);
        }
    /* Each round starts a case with another runtime, so that none always follows the same one. */
    for (int round = 1; round <= plan->rounds; round++)
        for (size_t i = 0; i < count; i++)
            for (int turn = 0; turn < RUNTIME_COUNT; turn++)
                measure_round(&rows[i].entries[(round + turn) % RUNTIME_COUNT], round, plan);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\033[K");
}
