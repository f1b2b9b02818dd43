/* A policy that misbehaves, or is strict, in the way that ODDITY names. */
#include <ceria/policy.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct stacks {
    int workers;
    ce_job *tops[]; /* by worker */
};

static bool oddity_is(const char *name) {
    const char *oddity = getenv("ODDITY");
    return oddity && strcmp(oddity, name) == 0;
}

static void *odd_open(const ce_machine *machine) {
    if (oddity_is("stillborn"))
        return NULL;
    struct stacks *stacks = calloc(1, sizeof *stacks + (size_t)machine->workers * sizeof(ce_job *));
    if (stacks)
        stacks->workers = machine->workers;
    return stacks;
}

/* Each job is for one worker, which may be asleep, and no other may take it. */
static void odd_ready(void *state, int worker, ce_job *job) {
    while (oddity_is("hangs"))
        pause();
    struct stacks *stacks = state;
    if (oddity_is("loses-all") || (oddity_is("loses-one") && job->serial == 3))
        return;
    ce_job **top = &stacks->tops[job->serial % (uint64_t)stacks->workers];
    job->links[0] = oddity_is("repeats") ? NULL : *top;
    *top = job;
}

static ce_job *odd_next(void *state, int worker) {
    struct stacks *stacks = state;
    ce_job *job = stacks->tops[worker];
    if (job && !oddity_is("repeats"))
        stacks->tops[worker] = job->links[0];
    return job;
}

static void odd_ended(void *state, int worker, const ce_job *job, int64_t ns) {
    if (oddity_is("expects-a-millisecond") && ns < 1000000)
        _exit(3);
}

CE_DEFINE_POLICY(.name = "odd", .open = odd_open, .close = free, .ready = odd_ready, .next = odd_next,
                 .ended = odd_ended);
