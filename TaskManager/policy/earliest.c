/* Earliest finish: a job joins the queue of the worker that should end it first, by the times that each kind
 * of task and each worker have shown so far. A worker that runs dry corrects the guess: it takes the newest
 * job of the longest queue. */
#include "policy/holders.h"
#include "policy/line.h"
#include "policy/policy.h"

#include <stdlib.h>

enum { REMEMBERED_KINDS = 1024, UNKNOWN_JOB_NS = 10000 };

/* Of more workers than this, a job considers a run of so many from a random one. */
enum { MOST_CANDIDATES = 128 };

/* How much of the difference one measurement makes up. */
#define KIND_WEIGHT 0.25
#define WORKER_WEIGHT 0.05

struct kind {
    const char *name;
    double index_ns;
};

struct backlog {
    struct line line;  /* each job's `value` is its expected time on an average worker */
    int64_t queued_ns; /* their sum */
    int64_t busy_until_ns;
    double slowness;
};

struct earliest {
    const ce_machine *machine;
    struct holders holders;
    struct kind kinds[REMEMBERED_KINDS];
    struct backlog backlogs[]; /* by worker */
};

static void *earliest_open(const ce_machine *machine) {
    struct earliest *earliest =
        calloc(1, sizeof *earliest + (size_t)machine->workers * sizeof(struct backlog));
    if (!earliest)
        return NULL;
    earliest->machine = machine;
    for (int worker = 0; worker < machine->workers; worker++)
        earliest->backlogs[worker].slowness = 1;
    return earliest;
}

/* By the name's text, since its address differs from run to run, and a replay must not. */
static struct kind *kind_of(struct earliest *earliest, const ce_job *job) {
    uint64_t hash = 0;
    for (const char *letter = job->name; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    return &earliest->kinds[scramble(hash) % REMEMBERED_KINDS];
}

static double between(double least, double value, double most) {
    return value < least ? least : value > most ? most : value;
}

static int64_t expected_ns(struct earliest *earliest, const ce_job *job) {
    const double most_ns = 1e12; /* so that sums cannot overflow */
    const struct kind *kind = kind_of(earliest, job);
    return kind->name == job->name ? (int64_t)between(1, kind->index_ns * (double)job->indices, most_ns)
                                   : UNKNOWN_JOB_NS;
}

static double time_to_finish(const struct backlog *backlog, int64_t now_ns, const ce_job *job) {
    int64_t busy_ns = backlog->busy_until_ns > now_ns ? backlog->busy_until_ns - now_ns : 0;
    return (double)busy_ns + (double)(backlog->queued_ns + job->value) * backlog->slowness;
}

static void earliest_ready(void *state, int worker, ce_job *job) {
    struct earliest *earliest = state;
    int64_t now_ns = earliest->machine->now_ns(earliest->machine);
    job->value = expected_ns(earliest, job);
    struct backlog *best = &earliest->backlogs[worker == CE_NO_WORKER ? 0 : worker];
    double best_ns = time_to_finish(best, now_ns, job);
    int workers = earliest->machine->workers;
    int other = workers > MOST_CANDIDATES ? (int)(scramble(job->serial) % (uint64_t)workers) : 0;
    for (int tried = 0; tried < workers && tried < MOST_CANDIDATES;
         tried++, other = other + 1 < workers ? other + 1 : 0) {
        double ns = time_to_finish(&earliest->backlogs[other], now_ns, job);
        if (ns < best_ns) {
            best = &earliest->backlogs[other];
            best_ns = ns;
        }
    }
    line_add(&best->line, job);
    best->queued_ns += job->value;
    holders_set(&earliest->holders, (int)(best - earliest->backlogs), true);
}

static struct backlog *longest_backlog(struct earliest *earliest) {
    struct backlog *longest = earliest->backlogs;
    int workers = earliest->machine->workers;
    for (int worker = 1; (worker = holders_next(&earliest->holders, worker, workers)) < workers; worker++)
        if (earliest->backlogs[worker].queued_ns > longest->queued_ns)
            longest = &earliest->backlogs[worker];
    return longest;
}

static ce_job *earliest_next(void *state, int worker) {
    struct earliest *earliest = state;
    struct backlog *own = &earliest->backlogs[worker],
                   *from = own->queued_ns ? own : longest_backlog(earliest);
    ce_job *job = line_take(&from->line, from == own ? OLDEST : NEWEST);
    if (!job)
        return NULL;
    from->queued_ns -= job->value;
    holders_set(&earliest->holders, (int)(from - earliest->backlogs), from->queued_ns > 0);
    if (from != own)
        job->stolen_from = (int)(from - earliest->backlogs);
    own->busy_until_ns =
        earliest->machine->now_ns(earliest->machine) + (int64_t)((double)job->value * own->slowness);
    return job;
}

/* One run moves an estimate only so far, since it may have lost its CPU for a while. */
static void earliest_ended(void *state, int worker, const ce_job *job, int64_t ns) {
    struct earliest *earliest = state;
    struct backlog *own = &earliest->backlogs[worker];
    struct kind *kind = kind_of(earliest, job);
    double index_ns = (double)(ns + 1) / (double)(job->indices > 0 ? job->indices : 1);
    own->busy_until_ns = 0;
    if (kind->name != job->name) {
        *kind = (struct kind){job->name, index_ns / own->slowness};
        return;
    }
    double surprise = between(0.25, index_ns / (kind->index_ns * own->slowness), 4) - 1;
    kind->index_ns *= 1 + KIND_WEIGHT * surprise;
    own->slowness = between(0.1, own->slowness * (1 + WORKER_WEIGHT * surprise), 10);
}

const ce_policy earliest_policy = {.version = CE_POLICY_VERSION,
                                   .name = "earliest",
                                   .open = earliest_open,
                                   .close = free,
                                   .ready = earliest_ready,
                                   .next = earliest_next,
                                   .ended = earliest_ended};
