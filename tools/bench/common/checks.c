#include "checks.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES_A_TURN = 32 << 20, LEAST_RUNS_A_TURN = 2, WARM_UP_MS = 20 };

/* Each timed run of a turn has a result of its own, so that no check comes between two. */
typedef struct Track {
    const Runner *runner;
    Answer answer;
    size_t runs, runs_made;
    uint8_t *results; /* one for each run, and then the warm-up's */
} Track;

void must_succeed(const TaskManager *tm, ce_status status) {
    if (status != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(tm));
}

void *must_exist(const TaskManager *tm, void *pointer) {
    must_succeed(tm, pointer ? CE_OK : CE_ERR_MEMORY);
    return pointer;
}

TaskManager *open_backend(const char *backend, int workers) {
    TaskManager *tm = NULL;
    must_succeed(NULL, ce_open(&tm, &(ce_options){.backend = backend, .workers = workers}));
    return tm;
}

void check_result(Answer answer, const char *name, const uint8_t *result) {
    if (memcmp(result, answer.expected, answer.bytes) == 0)
        return;
    int worst = 0;
#pragma omp simd reduction(max : worst)
    for (size_t i = 0; i < answer.bytes; i++) {
        int difference = abs(result[i] - answer.expected[i]);
        worst = difference > worst ? difference : worst;
    }
    if (worst > answer.tolerance)
        errx(EXIT_FAILURE, "%s: one of %zu bytes is wrong by %d", name, answer.bytes, worst);
}

static uint8_t *result_of(const Track *track, size_t run) {
    return track->results + run * track->answer.bytes;
}

static void clear_results(void *state) {
    Track *track = state;
    memset(track->results, 0, track->runs * track->answer.bytes);
    track->runs_made = 0;
}

static void warm_up(void *state) {
    const Track *track = state;
    track->runner->run(track->runner->state, result_of(track, track->runs));
}

static void run(void *state) {
    Track *track = state;
    track->runner->run(track->runner->state, result_of(track, track->runs_made++));
}

static void check_results(void *state) {
    const Track *track = state;
    for (size_t i = 0; i < track->runs; i++)
        check_result(track->answer, track->runner->name, result_of(track, i));
}

void race_runners(TaskManager *tm, const Runner *runners, size_t count, int rounds, Answer answer,
                  Entrant *entrants) {
    size_t runs = BYTES_A_TURN / answer.bytes;
    runs = runs < LEAST_RUNS_A_TURN ? LEAST_RUNS_A_TURN : runs > MOST_RUNS_A_TURN ? MOST_RUNS_A_TURN : runs;
    uint8_t *results = must_exist(tm, ce_allocate(tm, (runs + 1) * answer.bytes));
    Track *tracks = must_exist(tm, ce_allocate(tm, count * sizeof *tracks));
    for (size_t i = 0; i < count; i++) {
        tracks[i] = (Track){&runners[i], answer, runs, 0, results};
        entrants[i] = (Entrant){run,
                                &tracks[i],
                                .begin_turn = clear_results,
                                .end_turn = check_results,
                                .warm_up = warm_up,
                                .runs = (int)runs,
                                .settling_ms = WARM_UP_MS,
                                .threads = runners[i].peer_threads,
                                .is_openmp = runners[i].peer_threads > 0};
    }
    race_entrants(entrants, count, rounds);
    ce_free(tm, tracks);
    ce_free(tm, results);
}
