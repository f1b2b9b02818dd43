/* The tasks that ran on a CPU because a device could not run them, for CERIA_STATS. */
#ifndef CORE_REFUSALS_H
#define CORE_REFUSALS_H

#include "os/lock.h"

#include <stdint.h>

enum { MAX_REFUSALS = 32, REFUSAL_BYTES = 400 };

/* Zeroed, it is empty. */
struct refusals {
    struct lock lock;
    int count;
    uint64_t unlisted;
    struct refusal {
        const char *task;
        uint64_t times;
        char reason[REFUSAL_BYTES]; /* of the first time */
    } list[MAX_REFUSALS];
};

/* Any thread. `task` is from identity_name. */
void refusals_note(struct refusals *refusals, const char *task, const char *reason);

void refusals_print(const struct refusals *refusals);

#endif
