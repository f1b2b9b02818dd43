/* The workers that hold jobs, so that a search among thousands passes over the others. */
#ifndef POLICY_HOLDERS_H
#define POLICY_HOLDERS_H

#include <ceria/policy.h>

/* A real machine has fewer. */
enum { MAX_REPLAY_WORKERS = 4096 };

/* Zeroed, it is empty. */
struct holders {
    uint64_t words[MAX_REPLAY_WORKERS / 64];
};

static inline void holders_set(struct holders *holders, int worker, bool holds) {
    uint64_t *word = &holders->words[worker / 64], bit = UINT64_C(1) << worker % 64;
    *word = holds ? *word | bit : *word & ~bit;
}

/* The first holder that is at least `from`, or else a number that is at least `end`. */
static inline int holders_next(const struct holders *holders, int from, int end) {
    for (; from < end; from += 64 - from % 64) {
        uint64_t rest = holders->words[from / 64] >> from % 64;
        if (rest)
            return from + __builtin_ctzll(rest);
    }
    return end;
}

/* Of those that are equally near, the first after the thief. CE_NO_WORKER if there is no other holder. */
static inline int holders_nearest(const struct holders *holders, const ce_machine *machine, int thief) {
    const int starts[] = {thief + 1, 0}, ends[] = {machine->workers, thief};
    int nearest = CE_NO_WORKER, least = 0, own = machine->distance(machine, thief, thief);
    for (int half = 0; half < 2; half++) {
        for (int at = starts[half]; (at = holders_next(holders, at, ends[half])) < ends[half]; at++) {
            int distance = machine->distance(machine, thief, at);
            if (distance <= own)
                return at;
            if (nearest == CE_NO_WORKER || distance < least) {
                nearest = at;
                least = distance;
            }
        }
    }
    return nearest;
}

#endif
