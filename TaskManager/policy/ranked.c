/* One central queue, highest rank first. The rank is the user's priority, or a random number: a job that
 * draws a low one waits for nearly all others, which is what shows a missing dependency. */
#include "policy/policy.h"

#include <stdlib.h>

/* A skew heap, by each job's `value`. */
struct ranking {
    ce_job *top;
    uint64_t seed;
};

static bool goes_before(const ce_job *a, const ce_job *b) {
    return a->value != b->value ? a->value > b->value : a->serial < b->serial;
}

static ce_job *merge(ce_job *a, ce_job *b) {
    ce_job *top = NULL, **place = &top;
    while (a && b) {
        ce_job *first = goes_before(a, b) ? a : b;
        b = first == a ? b : a;
        a = first->links[1];
        first->links[1] = first->links[0];
        *place = first;
        place = &first->links[0];
    }
    *place = a ? a : b;
    return top;
}

static void *ranked_open(const ce_machine *machine) {
    struct ranking *ranking = calloc(1, sizeof *ranking);
    if (ranking)
        ranking->seed = scramble(machine->seed);
    return ranking;
}

static void add(struct ranking *ranking, ce_job *job, int64_t rank) {
    job->value = rank;
    ranking->top = merge(ranking->top, job);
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
    ce_job *job = ranking->top;
    if (job)
        ranking->top = merge(job->links[0], job->links[1]);
    return job;
}

const ce_policy priority_policy = {.version = CE_POLICY_VERSION,
                                   .name = "priority",
                                   .open = ranked_open,
                                   .close = free,
                                   .ready = priority_ready,
                                   .next = ranked_next};

const ce_policy random_policy = {.version = CE_POLICY_VERSION,
                                 .name = "random",
                                 .open = ranked_open,
                                 .close = free,
                                 .ready = random_ready,
                                 .next = ranked_next};
