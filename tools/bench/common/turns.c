#include "turns.h"

#include "common/timing.h"
#include "team.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES_A_TURN = 32 << 20, LEAST_RUNS_A_TURN = 2, WARM_UP_MS = 20 };

typedef struct Track {
    Answer answer;
    size_t runs;      /* in a turn */
    uint8_t *results; /* one for each, so that no check comes between two timed runs; then the warm-up's */
} Track;

void must_succeed(const TaskManager *tm, ce_status status) {
    if (status != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(tm));
}

void *must_exist(const TaskManager *tm, void *pointer) {
    must_succeed(tm, pointer ? CE_OK : CE_ERR_MEMORY);
    return pointer;
}

void check_result(Answer answer, const Runner *runner, const uint8_t *result) {
    if (memcmp(result, answer.expected, answer.bytes) == 0)
        return;
    int worst = 0;
#pragma omp simd reduction(max : worst)
    for (size_t i = 0; i < answer.bytes; i++) {
        int difference = abs(result[i] - answer.expected[i]);
        worst = difference > worst ? difference : worst;
    }
    if (worst > answer.tolerance)
        errx(EXIT_FAILURE, "%s: one of %zu bytes is wrong by %d", runner->name, answer.bytes, worst);
}

/* The warm-up wakes the runner's threads, and outlasts the spinning of the previous one's. */
static void time_runs(const Track *track, Runner *runner) {
    uint8_t *spare = track->results + track->runs * track->answer.bytes;
    for (double start = now_ms(); now_ms() - start < WARM_UP_MS;)
        runner->run(runner->state, spare);
    for (size_t i = 0; i < track->runs; i++) {
        double start = now_ms();
        runner->run(runner->state, track->results + i * track->answer.bytes);
        runner->times[runner->time_count++] = now_ms() - start;
    }
}

static void take_turn(const Track *track, Runner *runner) {
    memset(track->results, 0, track->runs * track->answer.bytes);
    if (runner->peer_threads)
        begin_peer_turn(runner->peer_threads);
    time_runs(track, runner);
    if (runner->peer_threads)
        end_peer_turn();
    for (size_t i = 0; i < track->runs; i++)
        check_result(track->answer, runner, track->results + i * track->answer.bytes);
}

void take_turns(TaskManager *tm, Runner *runners, size_t count, int rounds, Answer answer) {
    size_t runs = BYTES_A_TURN / answer.bytes;
    runs = runs < LEAST_RUNS_A_TURN ? LEAST_RUNS_A_TURN : runs > MOST_RUNS_A_TURN ? MOST_RUNS_A_TURN : runs;
    Track track = {answer, runs, must_exist(tm, ce_allocate(tm, (runs + 1) * answer.bytes))};
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            take_turn(&track, &runners[i]);
    ce_free(tm, track.results);
}

Timing timing_of(Runner *runner) {
    size_t count = runner->time_count;
    double middle = median(runner->times, count);
    return (Timing){middle, (runner->times[count * 3 / 4] - runner->times[count / 4]) / middle};
}
