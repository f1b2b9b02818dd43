/* The queue of a spawner. Each visit by a thief costs the spawner cache misses, so while it keeps spawning,
 * one thief at a time comes, ever less often, and takes all that has gathered. */
#ifndef POLICY_FEED_H
#define POLICY_FEED_H

#include "policy/deque.h"

/* Zeroed, it lets any thief in at once. */
struct pace {
    _Alignas(FALSE_SHARING_BYTES) _Atomic int64_t next_visit_ns;
    _Atomic int64_t interval_ns; /* 0 while the spawner is quiet */
    _Atomic int64_t seen_bottom;
};

/* Takes the jobs of `feed` if it is time: returns the first, or NULL, and pushes the others on `own`. */
struct job *feed_visit(struct deque *feed, struct pace *pace, const ce_look *look, struct deque *own);

void feed_hurry(struct pace *pace);

#endif
