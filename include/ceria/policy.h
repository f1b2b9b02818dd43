/* Scheduling policies. A policy holds the jobs that are ready for a CPU worker, and decides who runs which.
 * Ceria does the rest: dependencies, placed tasks, devices, sleeping and waking.
 *
 * A policy of your own is a shared object with one CE_DEFINE_POLICY. It links nothing of Ceria's, so any
 * program can load it, and so can `ceria replay`. */
#ifndef CERIA_POLICY_H
#define CERIA_POLICY_H

#include <ceria/ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes whenever a struct in this file does. */
#define CE_POLICY_VERSION 1

/* In place of a worker's number: the program itself, or a device. */
#define CE_NO_WORKER (-1)

/* A ready task, or a share of its index space. It is the policy's from `ready` until `next` returns it. */
typedef struct ce_job {
    const char *name;       /* the task's; equal names are one pointer */
    int priority;           /* from ce_set_priority */
    int64_t indices;        /* how many of the task's this job has */
    uint64_t bytes;         /* its share of the task's declared bytes */
    uint64_t input, output; /* identify the bytes of its largest input and output; 0 for none */
    uint64_t serial;        /* counts the jobs that became ready before it */

    /* For the policy, so that it need allocate nothing. They start at zero. */
    struct ce_job *links[2];
    int64_t value;
    int stolen_from; /* set it to another worker's number, and the trace shows a steal; starts at CE_NO_WORKER
                      */
} ce_job;

/* The machine, real or simulated. It outlives the policy's state. */
typedef struct ce_machine {
    int workers;   /* they are numbered from 0 */
    uint64_t seed; /* CERIA_SEED */
    /* A relative cost of moving work between two workers. */
    int (*distance)(const struct ce_machine *machine, int from, int to);
    /* The only clock that is right in a simulation too. */
    int64_t (*now_ns)(const struct ce_machine *machine);
    int other_seats; /* for ce_concurrent_policy: the threads that serve devices and ranks */
} ce_machine;

/* The calls come one at a time, so they need no lock. They must not call Ceria. */
typedef struct ce_policy {
    int version; /* CE_POLICY_VERSION */
    const char *name;
    /* Returns the state that the other calls take, or NULL if it cannot start. */
    void *(*open)(const ce_machine *machine);
    void (*close)(void *state);
    /* Takes a job that `worker` has made ready. Rarely, a job that it gave out comes back as a new one. */
    void (*ready)(void *state, int worker, ce_job *job);
    /* A job for an idle worker, or NULL. If every worker is idle and none is given a job, those that the
     * policy still holds count as lost, and their tasks fail. */
    ce_job *(*next)(void *state, int worker);
    /* May be NULL. The worker has spent `ns` on the job, and is done with it or waits for its children. */
    void (*ended)(void *state, int worker, const ce_job *job, int64_t ns);
    /* May be NULL. */
    const struct ce_concurrent_policy *concurrent;
} ce_policy;

/* Makes this file a policy: CE_DEFINE_POLICY(.name = "mine", .open = ..., .close = ..., ...); */
#define CE_DEFINE_POLICY(...)                                                                                \
    CE_EXTERN_ CE_API const ce_policy ce_loaded_policy;                                                      \
    const ce_policy ce_loaded_policy = {.version = CE_POLICY_VERSION, __VA_ARGS__}

/* The names of the built-in policies, ending in NULL. The first is the default. */
CE_API const char *const *ce_policies(void);

/* Finds a built-in policy or, if `name` has a slash or ends in ".so", loads that file for good. */
CE_API CE_MUST_CHECK ce_status ce_find_policy(const char *name, const ce_policy **policy);

/* ---- The same policy without the lock ----
 *
 * For tasks of well under a microsecond. Each thread calls at a seat of its own, all at the same time, and
 * jobs are bare pointers. A worker then runs one successor of the task that it ends without asking. Nothing
 * checks these calls for lost jobs, so a loaded policy's are used only under CERIA_CHECK=0. */

typedef struct job ce_bare_job;

/* Jobs arrive at the two feeds, and nobody sits there. */
enum {
    CE_SEAT_FEED,     /* top-level tasks that were ready when spawned */
    CE_SEAT_SPE_FEED, /* jobs that the PPE may not run */
    CE_SEAT_PPE,
    CE_SEAT_GUEST,       /* another thread of the program, where a backend has no SPEs */
    CE_SEAT_FIRST_WORKER /* then the workers, then the machine's other seats */
};

/* A thread's look for work, one of many in a row. */
typedef struct ce_look {
    int64_t now_ns, idle_ns;
    bool is_choosy; /* what it last took from a worker was not worth moving, so it should leave them alone */
    bool is_last;   /* it will sleep if it finds nothing */
    int victim;     /* the policy sets it to the seat that it has stolen from, unless that is a feed */
    /* NULL unless the thread waits in a host task, and runs only that one's descendants. Then only the seats
     * that pass this test are worth a look, until the last. */
    bool (*is_promising)(const struct ce_look *look, int seat);
} ce_look;

/* The most jobs in one call of `deal`. */
enum { CE_MAX_DEAL = 32 };

typedef struct ce_concurrent_policy {
    /* Returns what the calls on a `queue` take for that seat. */
    void *(*queue_of)(void *state, int seat);
    /* Takes a job that became ready at the seat. False if memory runs out. */
    bool (*ready)(void *queue, ce_bare_job *job);
    /* The same for many jobs of a flood, which should reach other seats in bulk. Takes all or none. */
    bool (*ready_in_bulk)(void *queue, ce_bare_job *const *jobs, int count);
    /* A job that is at hand for the seat, or NULL. */
    ce_bare_job *(*next)(void *queue);
    /* A job from further off, after `next` gave none, or NULL. */
    ce_bare_job *(*steal)(void *queue, ce_look *look);
    /* Follows the last `steal` in a row. Returns a job that was dealt to the seat meanwhile, or NULL. */
    ce_bare_job *(*stop_stealing)(void *queue);
    /* Offers ready jobs straight to threads that are stealing: job i to seats[i], or to any if `seats` is
     * NULL. Sets each job that was taken to NULL. */
    void (*deal)(void *queue, ce_bare_job **jobs, const int *seats, int count);
    /* A spawner has stopped to wait, so nothing is gained by leaving its jobs to gather. */
    void (*hurry)(void *state);
    /* Any thread may ask. After a fence it sees each job that was ready before another thread's fence. */
    bool (*has_work)(void *state);
} ce_concurrent_policy;

#ifdef __cplusplus
}
#endif

#endif
