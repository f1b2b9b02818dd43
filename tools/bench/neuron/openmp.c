/* The example's step as an OpenMP loop: one team for all steps, with one barrier after each. */
#include <ceria/task.h>

#undef ce_gather
#define ce_gather(s, pointer) (*(pointer))

#include "common/checks.h"
#include "contest.h"

#include <omp.h>
#include <string.h>

enum { CHUNK = 32 };

typedef struct Loop {
    const Network *network;
    omp_sched_t schedule;
    State state;
    Output *outputs[2];
    size_t steps;
} Loop;

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static uint32_t
step_chunk(const Loop *loop, size_t first, const Output *before, Output *after) {
    const Network *network = loop->network;
    size_t block = first / BLOCK, links = block * (network->weights.bytes / sizeof(float));
    const uint32_t *starts = (const uint32_t *)network->starts.data + block * (BLOCK + 1);
    const uint32_t *sources = (const uint32_t *)network->sources.data + links;
    float *weights = loop->state.weights + links;
    Cell *cells = loop->state.cells;
    uint32_t spikes = 0;
    for (size_t i = first; i < first + CHUNK; i++) {
        after[i] = step_cell(NULL, &cells[i], row_of(starts, sources, weights, i % BLOCK), before);
        spikes += after[i] & 1;
    }
    return spikes;
}

static void run(void *self, size_t steps, uint32_t *spikes) {
    Loop *loop = self;
    memset(spikes, 0, steps * sizeof *spikes);
    omp_set_schedule(loop->schedule, 0);
#pragma omp parallel
    for (size_t step = loop->steps; step < loop->steps + steps; step++) {
        uint32_t own = 0;
#pragma omp for schedule(runtime) nowait
        for (size_t first = 0; first < loop->network->count; first += CHUNK)
            own += step_chunk(loop, first, loop->outputs[step % 2], loop->outputs[1 - step % 2]);
#pragma omp atomic
        spikes[step - loop->steps] += own;
#pragma omp barrier
    }
    loop->steps += steps;
}

static void *open_loop(const Contest *contest, omp_sched_t schedule) {
    const Network *network = &contest->network;
    Loop *loop = must_exist(network->tm, ce_allocate(network->tm, sizeof *loop));
    State state = allocate_state(network);
    Output *spare = must_exist(network->tm, ce_allocate(network->tm, padded_count(network)));
    *loop = (Loop){network, schedule, state, {state.outputs, spare}, 0};
    return loop;
}

static void *open_static(Contest *contest) {
    return open_loop(contest, omp_sched_static);
}

static void *open_guided(Contest *contest) {
    return open_loop(contest, omp_sched_guided);
}

static void restart(void *self, const Contest *contest) {
    Loop *loop = self;
    copy_state(loop->network, loop->state, contest->start);
    loop->steps = 0;
}

static void close_loop(void *self) {
    Loop *loop = self;
    free_state(loop->network, loop->state);
    ce_free(loop->network->tm, loop->outputs[1]);
    ce_free(loop->network->tm, loop);
}

const Stepper static_openmp_stepper = {open_static, restart, run, close_loop};
const Stepper guided_openmp_stepper = {open_guided, restart, run, close_loop};
