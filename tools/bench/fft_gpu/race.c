#include "race.h"

#include "common/timing.h"

#include <string.h>

/* A turn has an even number of runs, since two pictures alternate. */
enum { BYTES_A_TURN = 256 << 20, LEAST_RUNS_A_TURN = 8, WARM_UP_MS = 10 };

const char *const lane_names[LANE_COUNT] = {"Ceria", "cuFFT", "VkFFT", "Ceria, pruned"};

typedef struct Race {
    const Scene *scene;
    size_t bytes;
    uint8_t *pixels[2], *expected[2];
    Entry *entries[LANE_COUNT];
    Runner records[MODE_COUNT][LANE_COUNT];
} Race;

/* A picture that is turned upside down has its result upside down. */
static uint8_t *turned(const Race *r, const uint8_t *picture) {
    uint8_t *copy = must_exist(r->scene->tm, ce_allocate(r->scene->tm, r->bytes));
    for (size_t i = 0; i < r->bytes; i++)
        copy[i] = picture[r->bytes - 1 - i];
    return copy;
}

static Entry *enter(const Race *r, const Entrant *entrant) {
    size_t count = BYTES_A_TURN / r->bytes;
    count = count < LEAST_RUNS_A_TURN  ? LEAST_RUNS_A_TURN
            : count > MOST_RUNS_A_TURN ? MOST_RUNS_A_TURN
                                       : count;
    Entry *entry = must_exist(r->scene->tm, ce_allocate(r->scene->tm, entrant->state_bytes));
    memset(entry, 0, entrant->state_bytes);
    *entry = (Entry){.scene = r->scene, .bytes = r->bytes, .count = count};
    entrant->prepare(entry);
    for (size_t i = 0; i < count; i++)
        memcpy(entry->pixels[i], r->pixels[i % 2], r->bytes);
    return entry;
}

/* Filters every picture once. A stream gives one time: its mean, filling and draining included. */
static void run_pictures(const Entrant *entrant, Entry *entry, Mode mode, size_t shift, Runner *record) {
    size_t samples = mode == STREAM ? 1 : entry->count;
    for (size_t i = 0; i < samples; i++) {
        double start = now_ms();
        if (mode == STREAM)
            entrant->run_stream(entry, shift);
        else
            (mode == RESIDENT ? entrant->run_resident : entrant->run_from_host)(entry, i,
                                                                                (i + shift) % entry->count);
        if (record)
            record->times[record->time_count++] = (now_ms() - start) * (double)samples / (double)entry->count;
    }
}

/* The warm-up leaves the other picture's result in each buffer, so a timed run that wrote nothing shows. */
static void take_turn(const Race *r, const Entrant *entrant, Entry *entry, Mode mode, Runner *record) {
    if (mode == RESIDENT)
        entrant->send_pixels(entry);
    double start = now_ms();
    do
        run_pictures(entrant, entry, mode, 1, NULL);
    while (now_ms() - start < WARM_UP_MS);
    run_pictures(entrant, entry, mode, 0, record);
    if (mode == RESIDENT)
        entrant->fetch_results(entry);
    Answer answer = answer_of(r->scene);
    for (size_t i = 0; i < entry->count; i++) {
        answer.expected = r->expected[i % 2];
        check_result(answer, record, entry->results[i]);
    }
}

static void run_mode(Race *r, const Entrant *const entrants[LANE_COUNT], Mode mode, int rounds,
                     Timing *timings) {
    Runner *records = r->records[mode];
    for (int round = 0; round < rounds; round++)
        for (Lane lane = 0; lane < LANE_COUNT; lane++) {
            records[lane].name = lane_names[lane];
            if (entrants[lane] && (mode != STREAM || entrants[lane]->run_stream))
                take_turn(r, entrants[lane], r->entries[lane], mode, &records[lane]);
        }
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        if (records[lane].time_count > 0)
            timings[lane] = timing_of(&records[lane]);
}

Scores race(const Entrant *const entrants[LANE_COUNT], const Scene *scene, int rounds) {
    Race r = {.scene = scene,
              .bytes = answer_of(scene).bytes,
              .pixels = {scene->pixels},
              .expected = {scene->expected}};
    r.pixels[1] = turned(&r, scene->pixels);
    r.expected[1] = turned(&r, scene->expected);
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        r.entries[lane] = entrants[lane] ? enter(&r, entrants[lane]) : NULL;

    Scores scores = {0};
    for (Mode mode = 0; mode < MODE_COUNT; mode++)
        run_mode(&r, entrants, mode, rounds, scores.of[mode]);

    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        if (entrants[lane])
            entrants[lane]->destroy(r.entries[lane]);
        ce_free(scene->tm, r.entries[lane]);
    }
    ce_free(scene->tm, r.pixels[1]);
    ce_free(scene->tm, r.expected[1]);
    return scores;
}
