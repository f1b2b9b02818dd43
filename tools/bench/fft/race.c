#include "race.h"

#include "peer.h"
#include "timing.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIXELS_A_TURN = 32 << 20,
    LEAST_RUNS_A_TURN = 2,
    MOST_RUNS_A_TURN = 24,
    WARM_UP_MS = 20,
    SMALL_PICTURE_PIXELS = 1 << 20, /* up to here, FFTW also runs on a half and a quarter of the threads */
    THREAD_COUNTS = 3,
};

static const char *const entrant_names[ENTRANT_COUNT] = {"Ceria", "FFTW (whole)", "FFTW (pruned)"};

typedef struct Runner {
    Entrant entrant;
    int threads;
    Filter *filter;
    size_t time_count;
    double times[MOST_ROUNDS * MOST_RUNS_A_TURN];
} Runner;

typedef struct Race {
    TaskManager *tm;
    RaceSettings settings;
    size_t pixel_count, runs_a_turn;
    uint8_t *pixels, *expected;
    uint8_t *results; /* one for each run of a turn, so that no check comes between two timed runs */
    size_t runner_count;
    Runner runners[ENTRANT_COUNT * THREAD_COUNTS];
} Race;

static void *checked(const Race *r, void *pointer) {
    if (!pointer)
        errx(EXIT_FAILURE, "%s", ce_error(r->tm));
    return pointer;
}

static Filter *create(const Race *r, const FilterStages *stages) {
    PixelFormat format = {r->settings.width, r->settings.height, PIXEL_UINT8, UINT8_MAX};
    return checked(r, filter_create(r->tm, stages, format, r->settings.cutoff));
}

static void run(const Race *r, Filter *filter, uint8_t *result) {
    if (filter_run(filter, r->pixels, result) != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(r->tm));
}

/* Rings and noise, so that every part of the spectrum matters to the result. */
static void draw_picture(const Race *r) {
    uint32_t noise = 1;
    for (size_t y = 0; y < r->settings.height; y++)
        for (size_t x = 0; x < r->settings.width; x++) {
            noise = noise * 1664525 + 1013904223;
            r->pixels[y * r->settings.width + x] = (uint8_t)((x * x + y * y) / 512 % 128 + (noise >> 25));
        }
}

static void add_runner(Race *r, Entrant entrant, const FilterStages *stages, int threads) {
    if (entrant != CERIA)
        begin_peer_turn(threads);
    r->runners[r->runner_count++] =
        (Runner){.entrant = entrant, .threads = threads, .filter = create(r, stages)};
    if (entrant != CERIA)
        end_peer_turn();
}

static void set_up(Race *r) {
    r->pixel_count = r->settings.width * r->settings.height;
    size_t runs = PIXELS_A_TURN / r->pixel_count;
    r->runs_a_turn = runs < LEAST_RUNS_A_TURN  ? LEAST_RUNS_A_TURN
                     : runs > MOST_RUNS_A_TURN ? MOST_RUNS_A_TURN
                                               : runs;
    r->pixels = checked(r, ce_allocate(r->tm, r->pixel_count));
    r->expected = checked(r, ce_allocate(r->tm, r->pixel_count));
    r->results =
        checked(r, ce_allocate(r->tm, r->pixel_count * (r->runs_a_turn + 1))); /* one for the warm-up */
    draw_picture(r);

    Filter *plain = create(r, &plain_stages);
    run(r, plain, r->expected);
    filter_destroy(plain);

    add_runner(r, CERIA, tuned_stages(r->tm), r->settings.threads);
    int halvings = r->pixel_count <= SMALL_PICTURE_PIXELS ? THREAD_COUNTS : 1;
    for (int i = 0; i < halvings && r->settings.threads >> i > 0; i++) {
        if (!r->settings.skips_whole)
            add_runner(r, FFTW_WHOLE, &fftw_whole_stages, r->settings.threads >> i);
        add_runner(r, FFTW_PRUNED, &fftw_pruned_stages, r->settings.threads >> i);
    }
}

static void tear_down(Race *r) {
    for (size_t i = 0; i < r->runner_count; i++)
        filter_destroy(r->runners[i].filter);
    ce_free(r->tm, r->pixels);
    ce_free(r->tm, r->expected);
    ce_free(r->tm, r->results);
}

static void check_result(const Race *r, const Runner *runner, const uint8_t *result) {
    int worst = 0;
#pragma omp simd reduction(max : worst)
    for (size_t i = 0; i < r->pixel_count; i++) {
        int difference = abs(result[i] - r->expected[i]);
        worst = difference > worst ? difference : worst;
    }
    if (worst > 1)
        errx(EXIT_FAILURE, "%s is wrong by %d levels at %zu x %zu", entrant_names[runner->entrant], worst,
             r->settings.width, r->settings.height);
}

/* The warm-up wakes the runner's threads, and outlasts the spinning of the previous one's. */
static void time_runs(const Race *r, Runner *runner) {
    uint8_t *spare = r->results + r->runs_a_turn * r->pixel_count;
    for (double start = now_ms(); now_ms() - start < WARM_UP_MS;)
        run(r, runner->filter, spare);
    for (size_t i = 0; i < r->runs_a_turn; i++) {
        double start = now_ms();
        run(r, runner->filter, r->results + i * r->pixel_count);
        runner->times[runner->time_count++] = now_ms() - start;
    }
}

static void take_turn(const Race *r, Runner *runner) {
    memset(r->results, 0, r->runs_a_turn * r->pixel_count);
    if (runner->entrant != CERIA)
        begin_peer_turn(runner->threads);
    time_runs(r, runner);
    if (runner->entrant != CERIA)
        end_peer_turn();
    for (size_t i = 0; i < r->runs_a_turn; i++)
        check_result(r, runner, r->results + i * r->pixel_count);
}

static Score score_of(Runner *runner) {
    size_t count = runner->time_count;
    double middle = median(runner->times, count);
    return (Score){middle, (runner->times[count * 3 / 4] - runner->times[count / 4]) / middle,
                   runner->threads};
}

void race(TaskManager *tm, RaceSettings settings, Score scores[ENTRANT_COUNT]) {
    Race r = {.tm = tm, .settings = settings};
    set_up(&r);
    for (int round = 0; round < settings.rounds; round++)
        for (size_t i = 0; i < r.runner_count; i++)
            take_turn(&r, &r.runners[i]);

    memset(scores, 0, ENTRANT_COUNT * sizeof *scores);
    for (size_t i = 0; i < r.runner_count; i++) {
        Score score = score_of(&r.runners[i]), *best = &scores[r.runners[i].entrant];
        if (best->median_ms == 0 || score.median_ms < best->median_ms)
            *best = score;
    }
    tear_down(&r);
}
