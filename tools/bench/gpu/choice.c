/* One launch at a time on `any`, beside the better of `spe` and `gpu`, from tiny to huge. */
#include "cases.h"

enum { SPE, GPU, ANY, BACKENDS };
enum { FEWEST_WORDS = 64, MOST_LIGHT_WORDS = 64 << 20, MOST_HEAVY_WORDS = 4 << 20, HEAVY_STEPS = 256 };

static const char *const names[] = {"spe", "gpu", "any", NULL};

typedef struct Launch {
    Words words;
    Body body;
} Launch;

static void launch_and_wait(void *state) {
    Launch *launch = state;
    step_words(&launch->words, launch->body, 1);
    wait_for_all(launch->words.tm);
}

static void time_size(const Bench *bench, TaskManager **managers, Body body, Memory memory, size_t count) {
    Launch launches[BACKENDS];
    Entrant entrants[BACKENDS];
    for (size_t i = 0; i < BACKENDS; i++) {
        launches[i] = (Launch){create_words(managers[i], count, memory), body};
        entrants[i] = (Entrant){.run = launch_and_wait, .state = &launches[i], .learns = i == ANY};
    }
    race_entrants(entrants, BACKENDS, bench->rounds);
    for (size_t i = 0; i < BACKENDS; i++)
        check_and_free_words(&launches[i].words);
    print_row((TableRow){entrants, BACKENDS, lead_over(&entrants[ANY], entrants, ANY), 1 / 1.1, .scale = 1e3},
              "%s, %s, %zu words", body.steps > 1 ? "heavy" : "light", memory == KEPT ? "kept" : "host",
              count);
}

static void time_sizes(const Bench *bench, TaskManager **managers, Body body, size_t most_words) {
    const Memory memories[] = {ALLOCATED, KEPT};
    for (size_t i = 0; i < 2; i++)
        for (size_t count = FEWEST_WORDS; count <= most_words / bench->shrink; count *= 16)
            time_size(bench, managers, body, memories[i], count);
}

void case_any(const Bench *bench) {
    TaskManager *managers[] = {open_backend("spe", 0), bench->gpu, open_backend("any", 0)};
    print_heading("One launch and its wait, us", names);
    time_sizes(bench, managers, (Body){CE_TASK(step_word), WORD, 1}, MOST_LIGHT_WORDS);
    time_sizes(bench, managers, (Body){CE_TASK(step_many), WORD, HEAVY_STEPS}, MOST_HEAVY_WORDS);
    must_succeed(NULL, ce_close(managers[SPE]));
    must_succeed(NULL, ce_close(managers[ANY]));
}
