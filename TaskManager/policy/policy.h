/* A policy holds the ready jobs that are not pinned to a worker, and decides who runs which.
 * The core does the rest: dependencies, pinned jobs, sleeping and waking. */
#ifndef POLICY_POLICY_H
#define POLICY_POLICY_H

#include "os/cpu.h"

#include <stdbool.h>
#include <stdint.h>

struct job;

/* Starts to fetch a job that the caller is about to run. */
static inline void job_prefetch(const struct job *job) {
    cpu_prefetch_for_write(job);
    __builtin_prefetch((const char *)job + 64);
}

/* A seat is used by one thread at a time. Jobs arrive at the feeds, and nobody sits there. */
enum {
    SEAT_FEED,     /* top-level tasks that were ready when spawned */
    SEAT_SPE_FEED, /* jobs that the PPE may not run */
    SEAT_PPE,
    SEAT_GUEST,    /* another thread of the program, where a backend has no SPEs */
    SEAT_FIRST_SPE /* then the SPEs, then the devices */
};

struct seating {
    int count;
    /* A relative cost of moving work between two seats. */
    int (*distance)(const struct seating *seating, int from, int to);
};

/* A thread's look for work, one of many in a row. */
struct look {
    int64_t now_ns, idle_ns;
    bool is_choosy; /* what it last took from a worker was not worth moving, so it should leave them alone */
    bool is_last;   /* it will sleep if it finds nothing */
};

/* The most jobs in one call of `deal`. */
enum { MAX_DEAL = 32 };

struct policy {
    const char *name;
    /* Whether a worker may run one successor of the task that it ends, without `ready`. */
    bool allows_bypass;
    /* Returns the state that the other calls take, or NULL if memory runs out. */
    void *(*open)(const struct seating *seating);
    void (*close)(void *state);
    /* Returns what the calls on a `queue` take for that seat. */
    void *(*queue_of)(void *state, int seat);
    /* Takes a job that became ready at the seat. False if memory runs out. */
    bool (*ready)(void *queue, struct job *job);
    /* The same for many jobs of a flood, which should reach other seats in bulk. Takes all or none. */
    bool (*ready_in_bulk)(void *queue, struct job *const *jobs, int count);
    /* A job that is at hand for the seat, or NULL. */
    struct job *(*next)(void *queue);
    /* A job from further off, after `next` gave none, or NULL. */
    struct job *(*steal)(void *queue, const struct look *look);
    /* Follows the last `steal` in a row. Returns a job that was dealt to the seat meanwhile, or NULL. */
    struct job *(*stop_stealing)(void *queue);
    /* Offers ready jobs straight to threads that are stealing: job i to seats[i], or to any if `seats` is
     * NULL. Sets each job that was taken to NULL. */
    void (*deal)(void *queue, struct job **jobs, const int *seats, int count);
    /* A spawner has stopped to wait, so nothing is gained by leaving its jobs to gather. */
    void (*hurry)(void *state);
    /* Any thread may ask. After a fence it sees each job that was ready before another thread's fence. */
    bool (*has_work)(void *state);
};

/* The built-in policies, ending in NULL. The first is the default. */
extern const struct policy *const policies[];

extern const struct policy steal_policy;

#endif
