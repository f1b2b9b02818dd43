/* A stack of jobs that keeps one for ever or, under -DREPEATS, gives one out twice. */
#include <ceria/policy.h>

#include <stdlib.h>

static void *open_stack(const ce_machine *machine) {
    return calloc(1, sizeof(ce_job *));
}

static void push(void *state, int worker, ce_job *job) {
    ce_job **top = state;
    job->links[0] = *top;
#ifdef REPEATS
    job->links[0] = job;
#else
    if (job->serial == 2)
        return;
#endif
    *top = job;
}

static ce_job *pop(void *state, int worker) {
    ce_job **top = state, *job = *top;
    if (job)
        *top = job->links[0];
    return job;
}

CE_DEFINE_POLICY(.name = "faulty", .open = open_stack, .close = free, .ready = push, .next = pop);
