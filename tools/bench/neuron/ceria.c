/* The example itself as a stepper, and the state that all start from. */
#include "common/checks.h"
#include "contest.h"

#include <string.h>

State allocate_state(const Network *network) {
    TaskManager *tm = network->tm;
    return (State){must_exist(tm, ce_allocate(tm, bytes_of(network, network->cells))),
                   must_exist(tm, ce_allocate(tm, bytes_of(network, network->weights))),
                   must_exist(tm, ce_allocate(tm, padded_count(network)))};
}

void copy_state(const Network *network, State to, State from) {
    memcpy(to.cells, from.cells, bytes_of(network, network->cells));
    memcpy(to.weights, from.weights, bytes_of(network, network->weights));
    memcpy(to.outputs, from.outputs, padded_count(network));
}

void free_state(const Network *network, State state) {
    ce_free(network->tm, state.cells);
    ce_free(network->tm, state.weights);
    ce_free(network->tm, state.outputs);
}

static State live_state(const Network *network) {
    return (State){network->cells.data, network->weights.data, outputs_of(network, network->steps - 1)};
}

Contest open_contest(const char *backend, int workers, size_t cells) {
    enum { SETTLING_STEPS = 128 };
    TaskManager *tm = open_backend(backend, workers);
    Contest contest;
    must_succeed(tm, build_network(tm, cells, 1, &contest.network));
    must_succeed(tm, run_network(&contest.network, SETTLING_STEPS, (uint32_t[SETTLING_STEPS]){0}, NULL));
    contest.start = allocate_state(&contest.network);
    must_succeed(tm, acquire_network(&contest.network, CE_READ));
    copy_state(&contest.network, contest.start, live_state(&contest.network));
    release_network(&contest.network);
    return contest;
}

static void *open_network(Contest *contest) {
    return &contest->network;
}

/* The untimed step that follows brings the ring to its start. */
static void restart(void *self, const Contest *contest) {
    Network *network = self;
    must_succeed(network->tm, acquire_network(network, CE_READ_WRITE));
    network->steps = HISTORY - 1;
    copy_state(network, live_state(network), contest->start);
    release_network(network);
}

static void run(void *self, size_t steps, uint32_t *spikes) {
    Network *network = self;
    must_succeed(network->tm, run_network(network, steps, spikes, NULL));
}

const Stepper ceria_stepper = {open_network, restart, run, NULL};
