#include "race.h"

#include "common/scene.h"
#include "peer.h"

#include <string.h>

enum {
    SMALL_PICTURE_PIXELS = 1 << 20,
    THREAD_COUNTS = 4,
    MOST_RUNNERS = 1 + 2 * THREAD_COUNTS,
};

typedef struct Race {
    Scene scene;
    size_t runner_count;
    Entrant entrants[MOST_RUNNERS];
    Runner runners[MOST_RUNNERS];
} Race;

static void add_runner(Race *r, Entrant entrant, const FilterStages *stages, int peer_threads) {
    static const char *const names[ENTRANT_COUNT] = {"Ceria", "FFTW (whole)", "FFTW (pruned)"};
    r->entrants[r->runner_count] = entrant;
    Runner *runner = &r->runners[r->runner_count++];
    *runner = (Runner){.name = names[entrant], .peer_threads = peer_threads};
    prepare_filter_runner(runner, &r->scene, r->scene.tm, stages);
}

static void add_peers(Race *r, RaceSettings settings, int threads) {
    if (!settings.skips_whole)
        add_runner(r, FFTW_WHOLE, &fftw_whole_stages, threads);
    add_runner(r, FFTW_PRUNED, &fftw_pruned_stages, threads);
}

/* FFTW runs on all the threads, on half of them, on a quarter if the picture is small, and on one. */
static void add_runners(Race *r, RaceSettings settings) {
    add_runner(r, CERIA, tuned_stages(r->scene.tm), 0);
    int halvings = settings.width * settings.height <= SMALL_PICTURE_PIXELS ? 2 : 1;
    for (int i = 0; i <= halvings && settings.threads >> i > 1; i++)
        add_peers(r, settings, settings.threads >> i);
    add_peers(r, settings, 1);
}

static void keep_better(Score *best, Score score) {
    if (best->median_ms == 0 || score.median_ms < best->median_ms)
        *best = score;
}

void race(TaskManager *tm, RaceSettings settings, Score scores[ENTRANT_COUNT]) {
    Race r = {.scene = create_scene(tm, settings.width, settings.height, settings.cutoff)};
    add_runners(&r, settings);
    take_turns(tm, r.runners, r.runner_count, settings.rounds, answer_of(&r.scene));

    memset(scores, 0, ENTRANT_COUNT * sizeof *scores);
    for (size_t i = 0; i < r.runner_count; i++) {
        Timing timing = timing_of(&r.runners[i]);
        int threads = r.entrants[i] == CERIA ? settings.threads : r.runners[i].peer_threads;
        Score score = {timing.median_ms, timing.spread, threads};
        keep_better(&scores[r.entrants[i]], score);
        if (r.runners[i].peer_threads == 1)
            keep_better(&scores[FFTW_SERIAL], score);
        destroy_filter_runner(&r.runners[i]);
    }
    destroy_scene(&r.scene);
}
