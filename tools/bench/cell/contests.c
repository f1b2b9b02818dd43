#include "contests.h"

#include "common/scene.h"

#include <omp.h>
#include <string.h>

CE_EXTERN_TASK(copy_word);
CE_EXTERN_TASK(copy_run);

typedef struct Copy {
    TaskManager *tm;
    const uint8_t *source;
    size_t bytes, element_bytes;
} Copy;

/* One call for each thread's share, which lets memcpy use its best method for large blocks. */
static void copy_with_memcpy(void *state, uint8_t *result) {
    const Copy *copy = state;
#pragma omp parallel
    {
        size_t threads = (size_t)omp_get_num_threads(), thread = (size_t)omp_get_thread_num();
        size_t start = copy->bytes * thread / threads, end = copy->bytes * (thread + 1) / threads;
        memcpy(result + start, copy->source + start, end - start);
    }
}

static void copy_with_task(void *state, uint8_t *result) {
    const Copy *copy = state;
    bool is_word = copy->element_bytes == sizeof(uint32_t);
    HTask t = ce_create_task(copy->tm, is_word ? CE_TASK(copy_word) : CE_TASK(copy_run));
    ce_set_input(t, 0, copy->source, copy->bytes);
    ce_set_output(t, 0, result, copy->bytes);
    ce_slice_input(t, 0, ce_elements(copy->element_bytes));
    ce_slice_output(t, 0, ce_elements(copy->element_bytes));
    ce_overwrite(t, 0);
    ce_iterate(t, copy->bytes / copy->element_bytes, 1, 1);
    must_succeed(copy->tm, ce_wait_all(copy->tm));
}

static void run_contest(const Contest *contest, Runner *runners, Answer answer, Timing *timings) {
    take_turns(contest->host, runners, contest->count, contest->rounds, answer);
    for (size_t i = 0; i < contest->count; i++)
        timings[i] = timing_of(&runners[i]);
}

void time_copy(const Contest *contest, size_t bytes, size_t element_bytes, Timing timings[MOST_MACHINES]) {
    uint32_t *words = must_exist(contest->host, ce_allocate(contest->host, bytes));
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = (uint32_t)i + 1;
    Copy copies[MOST_MACHINES];
    Runner runners[MOST_MACHINES];
    for (size_t i = 0; i < contest->count; i++) {
        Machine machine = contest->machines[i];
        copies[i] = (Copy){machine.tm, (const uint8_t *)words, bytes, element_bytes};
        runners[i] = (Runner){.name = machine.name,
                              .peer_threads = machine.tm ? 0 : ce_get_info(contest->host).spes,
                              .run = machine.tm ? copy_with_task : copy_with_memcpy,
                              .state = &copies[i]};
    }
    run_contest(contest, runners, (Answer){(const uint8_t *)words, bytes, 0}, timings);
    ce_free(contest->host, words);
}

void time_filter(const Contest *contest, size_t side, double cutoff, Timing timings[MOST_MACHINES]) {
    Scene scene = create_scene(contest->host, side, side, cutoff);
    Runner runners[MOST_MACHINES];
    for (size_t i = 0; i < contest->count; i++) {
        Machine machine = contest->machines[i];
        runners[i] = (Runner){.name = machine.name};
        prepare_filter_runner(&runners[i], &scene, machine.tm, tuned_stages(machine.tm));
    }
    run_contest(contest, runners, answer_of(&scene), timings);
    for (size_t i = 0; i < contest->count; i++)
        destroy_filter_runner(&runners[i]);
    destroy_scene(&scene);
}
