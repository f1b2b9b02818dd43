/* Data locality: a job waits for the worker that last wrote its bytes. That worker runs its newest job first,
 * and one without any takes the oldest of the nearest worker. */
#include "policy/holders.h"
#include "policy/line.h"
#include "policy/policy.h"

#include <stdlib.h>

/* Entries that fall in one place replace each other, much as they do in a cache. */
enum { REMEMBERED_ENTRIES = 1 << 16 };

struct writing {
    uint64_t entry;
    int worker;
};

struct locality {
    const ce_machine *machine;
    struct line homeless;
    struct holders holders;
    struct writing writings[REMEMBERED_ENTRIES];
    struct line lines[]; /* by worker */
};

static void *locality_open(const ce_machine *machine) {
    struct locality *locality = calloc(1, sizeof *locality + (size_t)machine->workers * sizeof(struct line));
    if (locality)
        locality->machine = machine;
    return locality;
}

static struct writing *writing_of(struct locality *locality, uint64_t entry) {
    return &locality->writings[scramble(entry) % REMEMBERED_ENTRIES];
}

static int writer_of(struct locality *locality, uint64_t entry, int otherwise) {
    const struct writing *writing = writing_of(locality, entry);
    return entry && writing->entry == entry ? writing->worker : otherwise;
}

static void locality_ready(void *state, int worker, ce_job *job) {
    struct locality *locality = state;
    int home = writer_of(locality, job->output, writer_of(locality, job->input, worker));
    line_add(home == CE_NO_WORKER ? &locality->homeless : &locality->lines[home], job);
    if (home != CE_NO_WORKER)
        holders_set(&locality->holders, home, true);
}

static ce_job *take_from(struct locality *locality, int worker, enum line_end end) {
    ce_job *job = line_take(&locality->lines[worker], end);
    holders_set(&locality->holders, worker, locality->lines[worker].ends[end]);
    return job;
}

static ce_job *take_from_nearest(struct locality *locality, int thief) {
    int nearest = holders_nearest(&locality->holders, locality->machine, thief);
    if (nearest == CE_NO_WORKER)
        return NULL;
    ce_job *job = take_from(locality, nearest, OLDEST);
    job->stolen_from = nearest;
    return job;
}

static ce_job *locality_next(void *state, int worker) {
    struct locality *locality = state;
    ce_job *job = take_from(locality, worker, NEWEST);
    if (!job)
        job = line_take(&locality->homeless, OLDEST);
    if (!job)
        job = take_from_nearest(locality, worker);
    if (job && job->output)
        *writing_of(locality, job->output) = (struct writing){job->output, worker};
    return job;
}

const ce_policy locality_policy = {.version = CE_POLICY_VERSION,
                                   .name = "locality",
                                   .open = locality_open,
                                   .close = free,
                                   .ready = locality_ready,
                                   .next = locality_next};
