#include "core/refusals.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void refusals_note(struct refusals *refusals, const char *task, const char *reason) {
    lock_take(&refusals->lock);
    int i = 0;
    while (i < refusals->count && refusals->list[i].task != task)
        i++;
    if (i == refusals->count && i < MAX_REFUSALS) {
        struct refusal *fresh = &refusals->list[refusals->count++];
        fresh->task = task;
        snprintf(fresh->reason, sizeof fresh->reason, "%.*s", (int)strcspn(reason, "\n"), reason);
    }
    ++*(i < MAX_REFUSALS ? &refusals->list[i].times : &refusals->unlisted);
    lock_give(&refusals->lock);
}

void refusals_print(const struct refusals *refusals) {
    for (const struct refusal *refusal = refusals->list; refusal < refusals->list + refusals->count;
         refusal++)
        fprintf(stderr, "ceria: a GPU refused task '%s', which ran on CPUs instead (%" PRIu64 "x): %s\n",
                refusal->task, refusal->times, refusal->reason);
    if (refusals->unlisted > 0)
        fprintf(stderr, "ceria: a GPU refused other tasks (%" PRIu64 "x)\n", refusals->unlisted);
}
