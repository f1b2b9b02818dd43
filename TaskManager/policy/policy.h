/* A policy holds the ready jobs that are not pinned to a worker, and decides who runs which.
 * The core does the rest: dependencies, pinned jobs, sleeping and waking. */
#ifndef POLICY_POLICY_H
#define POLICY_POLICY_H

#include <stdbool.h>

struct job;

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

struct policy {
    const char *name;
    /* Whether a worker may run one successor of the task that it ends, without `ready`. */
    bool allows_bypass;
    /* Returns the state that the other calls take, or NULL if memory runs out. */
    void *(*open)(const struct seating *seating);
    void (*close)(void *state);
    /* Returns what the next three calls take for that seat. */
    void *(*queue_of)(void *state, int seat);
    /* Takes a job that became ready at the seat. False if memory runs out. */
    bool (*ready)(void *queue, struct job *job);
    /* A job that is at hand for the seat, or NULL. */
    struct job *(*next)(void *queue);
    /* A job from further off, after `next` gave none, or NULL. */
    struct job *(*steal)(void *queue);
    /* Any thread may ask. After a fence it sees each job that was ready before another thread's fence. */
    bool (*has_work)(void *state);
};

/* The built-in policies, ending in NULL. The first is the default. */
extern const struct policy *const policies[];

extern const struct policy steal_policy;

#endif
