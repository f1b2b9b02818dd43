/* Picks a runtime's best variant for a case. No figure from here is reported. */
#include "driver.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* These keep slow runtimes from taking most of the run. */
static const double AUDITION_SECONDS = 0.4;
enum { SCREENING_SHRINK = 8, MOST_HEARINGS = 3 };
/* A variant this many times slower than the best gets no further hearing. */
static const double HOPELESS = 2;

/* Each variant on all threads and on one, and one of them on each power of two between. */
enum { MOST_CANDIDATES = 2 * MOST_VARIANTS + 8 };

typedef struct candidate {
    variant how;
    double figure, seconds; /* of its latest hearing, and how long that took */
} candidate;

typedef struct shortlist {
    int count;
    candidate candidates[MOST_CANDIDATES];
    bool has_support; /* from the runtime, for any that was heard */
} shortlist;

bool matches_any(const char *patterns, const char *name) {
    char copy[LINE_BYTES], *rest = copy;
    snprintf(copy, sizeof copy, "%s", patterns);
    for (char *glob; (glob = strsep(&rest, ","));)
        if (fnmatch(glob, name, FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

static void add_candidate(shortlist *list, const char *words, int threads) {
    variant *how = &list->candidates[list->count++].how;
    memcpy(how->words, words, LINE_BYTES);
    how->threads = threads;
}

static void add_variants(shortlist *list, const entry *e, int threads, const run_plan *plan) {
    char variants[MOST_VARIANTS][LINE_BYTES], form_name[LINE_BYTES];
    for (int i = 0, count = list_variants(e, variants); i < count; i++) {
        snprintf(form_name, sizeof form_name, "%.*s", (int)strcspn(variants[i], " "), variants[i]);
        if (matches_any(plan->forms, form_name))
            add_candidate(list, variants[i], threads);
    }
}

/* Of the first `count`. */
static const candidate *quickest(const shortlist *list, int count) {
    const candidate *best = list->candidates;
    for (const candidate *c = best; c < list->candidates + count; c++)
        best = c->figure < best->figure ? c : best;
    return best;
}

/* Measures each candidate from `first` on, and returns false if one fails. One that times out, or that has
 * more threads than its runtime supports, merely loses. */
static bool hear(const entry *e, shortlist *list, int first, const run_plan *plan) {
    for (candidate *c = list->candidates + first; c < list->candidates + list->count; c++) {
        double start = wall_seconds();
        measurement result;
        outcome state = measure_once(e, &c->how, plan, &result);
        if (state == FAILED)
            return false;
        c->seconds = wall_seconds() - start;
        c->figure = state == MEASURED ? result.figure : INFINITY;
        list->has_support |= state != UNSUPPORTED;
    }
    return true;
}

/* Follows the hearing of every variant on all threads. On one thread another variant may win. */
static bool hear_fewer_threads(const entry *e, shortlist *list, const run_plan *plan) {
    int parallel_count = list->count, all = list->candidates[0].how.threads;
    bool has_run_in_parallel = list->has_support;
    add_variants(list, e, 1, plan);
    if (!hear(e, list, parallel_count, plan))
        return false;
    int heard = list->count;
    const candidate *best = quickest(list, has_run_in_parallel ? parallel_count : heard);
    for (int threads = 2; threads < all; threads *= 2)
        add_candidate(list, best->how.words, threads);
    return hear(e, list, heard, plan);
}

/* Returns how long the remaining candidates took. */
static double drop_hopeless(shortlist *list) {
    double best_figure = quickest(list, list->count)->figure, seconds = 0;
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (list->candidates[i].figure <= HOPELESS * best_figure) {
            seconds += list->candidates[i].seconds;
            list->candidates[kept++] = list->candidates[i];
        }
    list->count = kept;
    return seconds;
}

/* Hears the close candidates at full size, and gives the entry the one with the best single figure. */
static bool hear_finalists(entry *e, shortlist *list, const run_plan *plan) {
    double best_figure = INFINITY, end = wall_seconds() + AUDITION_SECONDS;
    for (int i = 0; i < MOST_HEARINGS && list->count > 1 && wall_seconds() < end; i++) {
        if (!hear(e, list, 0, plan))
            return false;
        const candidate *best = quickest(list, list->count);
        if (best->figure < best_figure) {
            best_figure = best->figure;
            e->how = best->how;
        }
        drop_hopeless(list);
    }
    return true;
}

/* Screens every candidate at a small size, then hears the close ones again if they are quick enough. */
static outcome audition(entry *e, shortlist *list, bool tries_fewer, const run_plan *plan) {
    run_plan brief = *plan;
    brief.seconds /= 5;
    run_plan small = brief;
    /* The best number of threads for a short loop depends on its length. */
    if (e->what->kind != PARALLEL_LOOP && plan->shrink < SCREENING_SHRINK)
        small.shrink = SCREENING_SHRINK;
    small.timeout_seconds = plan->timeout_seconds / 3;
    if (!hear(e, list, 0, &small) || (tries_fewer && !hear_fewer_threads(e, list, &small)))
        return FAILED;
    if (!list->has_support)
        return UNSUPPORTED;
    e->how = quickest(list, list->count)->how;
    if (drop_hopeless(list) > AUDITION_SECONDS / 2 || plan->shrink >= SCREENING_SHRINK)
        return MEASURED;
    return hear_finalists(e, list, &brief) ? MEASURED : FAILED;
}

outcome choose_variant(entry *e, const run_plan *plan) {
    bool is_peer = ALL_PEERS & 1u << e->runtime;
    int threads = e->runtime == SERIAL            ? 1
                  : is_peer && plan->peer_threads ? plan->peer_threads
                                                  : workers_of(e->what, plan);
    bool tries_fewer = is_peer && !plan->peer_threads && threads > 1 && suits_fewer_threads(e->what);
    shortlist list = {0};
    add_variants(&list, e, threads, plan);
    if (list.count == 0)
        return UNSUPPORTED;
    e->how = list.candidates[0].how;
    return list.count == 1 && !tries_fewer ? MEASURED : audition(e, &list, tries_fewer, plan);
}
