/* What the host and the tasks agree on. */
#ifndef SORT_RADIX_H
#define SORT_RADIX_H

#include <ceria/task.h>

CE_TASK_HEADER;

/* The keys of one tile that have one digit. The table of runs has a row for each digit and a column for each
 * tile, so read row by row it is in the order of the pass's result. */
typedef struct Run {
    uint32_t end;   /* the place after its last key */
    uint32_t count; /* its keys; after step 2, with those of the row's earlier runs */
} Run;

/* A tile is shared out among a group's items in order, so that equal digits keep theirs. */
typedef struct Share {
    int from, until;
} Share;

static inline Share share_of(const SchedTask *s, int count) {
    int each = (count + (int)s->items_x - 1) / (int)s->items_x, from = (int)s->item_x * each;
    Share share = {from, from + each < count ? from + each : count};
    return share;
}

/* Replaces each of `count` numbers, `step` apart, by the sum of those before it. Returns the sum of all. */
static inline uint32_t sum_earlier(CE_LOCAL uint32_t *numbers, int count, int step) {
    uint32_t sum = 0;
    for (int i = 0; i < count * step; i += step) {
        sum += numbers[i];
        numbers[i] = sum - numbers[i];
    }
    return sum;
}

#endif
