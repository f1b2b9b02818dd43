/* What launches cost on `gpu`, beside the same kernels by hand: queued, one at a time, long, and large. */
#include "cases.h"

#include <err.h>
#include <stdlib.h>

enum { QUEUED = 2048, LONG_STEPS = 1 << 25, STREAMED_WORDS = 64 << 20, STREAMED_LAUNCHES = 8 };

/* A run is `launches` passes over kept words, each in `parts` independent launches, and then one wait. */
typedef struct Duel {
    Body body;
    cl_kernel kernel;
    size_t launches, parts;
    Words words;
    RawWords raw_words;
    Entrant entrants[2]; /* by hand, and Ceria */
} Duel;

static const char *const columns[] = {"raw OpenCL", "Ceria", NULL};

static void run_by_hand(void *state) {
    Duel *duel = state;
    RawWords *words = &duel->raw_words;
    size_t count = words->count / duel->parts;
    size_t items = duel->body.slice_bytes ? count * WORD / duel->body.slice_bytes : count;
    for (size_t i = 0; i < duel->launches; i++) {
        for (size_t part = 0; part < duel->parts; part++) {
            if (duel->parts > 1)
                set_raw_first_word(duel->kernel, part * count);
            launch_raw(words->raw->queues[0], duel->kernel, items);
        }
        words->steps += duel->body.steps;
    }
    finish_raw(words->raw);
}

static void run_as_tasks(void *state) {
    Duel *duel = state;
    for (size_t i = 0; i < duel->launches; i++)
        step_words(&duel->words, duel->body, duel->parts);
    wait_for_all(duel->words.tm);
}

static Duel run_duel(const Bench *bench, Duel duel, size_t count) {
    duel.words = create_words(bench->gpu, count, KEPT);
    duel.raw_words = create_raw_words(&bench->raw, count, MALLOCED);
    set_raw_arguments(duel.kernel, duel.raw_words.buffer, duel.body.steps);
    duel.entrants[0] = (Entrant){.run = run_by_hand, .state = &duel};
    duel.entrants[1] = (Entrant){.run = run_as_tasks, .state = &duel};
    race_entrants(duel.entrants, 2, bench->rounds);
    check_and_free_words(&duel.words);
    check_and_free_raw_words(&duel.raw_words);
    return duel;
}

static void time_tiny_tasks(const Bench *bench, const char *label, size_t launches, size_t parts,
                            double target) {
    Duel duel = {.body = {CE_TASK(step_at_x), 0, 1},
                 .kernel = bench->raw.step_word,
                 .launches = launches,
                 .parts = parts};
    duel = run_duel(bench, duel, parts);
    print_microseconds(label, duel.entrants, launches * parts, target);
}

void case_queue(const Bench *bench) {
    print_heading("A queued task, us", columns);
    time_tiny_tasks(bench, "dependent chain", QUEUED, 1, 1 / 1.25);
    time_tiny_tasks(bench, "independent", 1, QUEUED, 1 / 1.25);
}

typedef struct Trips {
    const Bench *bench;
    uint64_t tasks;
} Trips;

static void empty_trip_by_hand(void *state) {
    const Raw *raw = &((Trips *)state)->bench->raw;
    launch_raw(raw->queues[0], raw->do_nothing, 1);
    finish_raw(raw);
}

static void empty_trip_as_task(void *state) {
    Trips *trips = state;
    HTask t = ce_create_task(trips->bench->gpu, CE_TASK(do_nothing));
    ce_spawn(t);
    must_succeed(trips->bench->gpu, ce_wait(t));
    trips->tasks++;
}

void case_trip(const Bench *bench) {
    print_heading("Spawn and wait, us", columns);
    time_tiny_tasks(bench, "a kept buffer", 1, 1, 1 / 1.5);
    Trips trips = {bench, ce_get_stats(bench->gpu).gpu_tasks};
    Entrant entrants[] = {{.run = empty_trip_by_hand, .state = &trips},
                          {.run = empty_trip_as_task, .state = &trips}};
    race_entrants(entrants, 2, bench->rounds);
    wait_for_all(bench->gpu);
    if (ce_get_stats(bench->gpu).gpu_tasks != trips.tasks)
        errx(EXIT_FAILURE, "not every empty task ran on the device");
    print_microseconds("no buffers", entrants, 1, 1 / 1.5);
}

/* An entrant whose cost is the cores that it kept busy. */
static Entrant cores_used(Entrant entrant) {
    entrant.time = (Figure){entrant.processor.value / entrant.time.value, entrant.processor.spread};
    return entrant;
}

void case_wait(const Bench *bench) {
    Duel duel = {.body = {CE_TASK(step_alone), 0, (uint32_t)(LONG_STEPS / bench->shrink)},
                 .kernel = bench->raw.step_many,
                 .launches = 1,
                 .parts = 1};
    duel = run_duel(bench, duel, 1);
    print_heading("Waiting on a long kernel", columns);
    print_microseconds("elapsed, us", duel.entrants, 1, 0);
    Entrant cores[] = {cores_used(duel.entrants[0]), cores_used(duel.entrants[1])};
    print_row((TableRow){cores, 2, 1 / cores[1].time.value, .target = 10},
              "cores busy (lead: over one core)");
}

static void time_stream(const Bench *bench, const char *label, Body body, cl_kernel kernel) {
    size_t count = STREAMED_WORDS / bench->shrink, bytes = 2 * count * WORD * STREAMED_LAUNCHES;
    Duel duel = {.body = body, .kernel = kernel, .launches = STREAMED_LAUNCHES, .parts = 1};
    duel = run_duel(bench, duel, count);
    print_gigabytes_a_second(label, duel.entrants, bytes, 0.95);
}

void case_bandwidth(const Bench *bench) {
    print_heading("A kernel's bandwidth, GB/s", columns);
    time_stream(bench, "whole, 4 bytes an index", (Body){CE_TASK(step_at_x), 0, 1}, bench->raw.step_word);
    time_stream(bench, "sliced, 4 bytes an index", (Body){CE_TASK(step_word), WORD, 1}, bench->raw.step_word);
    time_stream(bench, "sliced, 16 bytes an index", (Body){CE_TASK(step_quad), 4 * WORD, 1},
                bench->raw.step_quad);
}
