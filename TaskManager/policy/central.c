/* One central queue, highest rank first. The rank is the user's priority, or a random number: a job that
 * draws a low one waits for nearly all others, which is what shows a missing dependency. Cerium's policy,
 * fifo, ranks no job. */
#include "containers/heap.h"
#include "policy/line.h"
#include "policy/policy.h"

#include <stdlib.h>

struct ranking {
    struct heap heap;
    struct line unranked; /* oldest first; also those for which the heap had no memory */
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

static void fifo_ready(void *state, int worker, ce_job *job) {
    line_add(&((struct ranking *)state)->unranked, job);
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

#define CENTRAL_POLICY(policy)                                                                               \
    {                                                                                                        \
        .version = CE_POLICY_VERSION, .name = #policy, .open = ranked_open, .close = ranked_close,           \
        .ready = policy##_ready, .next = ranked_next                                                         \
    }

const ce_policy fifo_policy = CENTRAL_POLICY(fifo);
const ce_policy priority_policy = CENTRAL_POLICY(priority);
const ce_policy random_policy = CENTRAL_POLICY(random);
