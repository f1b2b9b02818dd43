/* One central queue, highest rank first. The rank is the user's priority, or a random number: a job that
 * draws a low one waits for nearly all others, which is what shows a missing dependency. */
#include "containers/heap.h"
#include "policy/line.h"
#include "policy/policy.h"

#include <stdlib.h>

struct ranking {
    struct heap heap;
    struct line unranked; /* those for which the heap had no memory */
    uint64_t seed;
};

static void *ranked_open(const ce_machine *machine) {
    struct ranking *ranking = calloc(1, sizeof *ranking);
    if (ranking)
        ranking->seed = scramble(machine->seed);
    return ranking;
}

static void ranked_close(void *state) {
    free(((struct ranking *)state)->heap.items);
    free(state);
}

static void add(struct ranking *ranking, ce_job *job, int64_t rank) {
    if (!heap_add(&ranking->heap, (struct heap_item){-rank, job->serial, job}))
        line_add(&ranking->unranked, job);
}

static void priority_ready(void *state, int worker, ce_job *job) {
    add(state, job, job->priority);
}

static void random_ready(void *state, int worker, ce_job *job) {
    const struct ranking *ranking = state;
    add(state, job, (int64_t)(scramble(ranking->seed + job->serial) >> 1));
}

static ce_job *ranked_next(void *state, int worker) {
    struct ranking *ranking = state;
    return ranking->heap.count > 0 ? heap_remove(&ranking->heap, 0).value
                                   : line_take(&ranking->unranked, OLDEST);
}

const ce_policy priority_policy = {.version = CE_POLICY_VERSION,
                                   .name = "priority",
                                   .open = ranked_open,
                                   .close = ranked_close,
                                   .ready = priority_ready,
                                   .next = ranked_next};

const ce_policy random_policy = {.version = CE_POLICY_VERSION,
                                 .name = "random",
                                 .open = ranked_open,
                                 .close = ranked_close,
                                 .ready = random_ready,
                                 .next = ranked_next};
