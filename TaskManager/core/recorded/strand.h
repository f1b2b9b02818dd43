/* Runs a plan's strands. A strand that must wait spins for a while, and then leaves a watcher and gives up
 * its thread. Whoever raises that count queues it again, for the seat where it ran last. */
#ifndef CORE_RECORDED_STRAND_H
#define CORE_RECORDED_STRAND_H

#include "core/recorded/plan.h"

/* Sets the strands of a new plan to start with the run after `latest`. False if memory runs out. */
bool strands_begin(struct plan *plan, struct stock *stock, struct scope *scope, struct run *latest);

/* Raises a count that is no strand's, and queues what waited for that. If the caller `may_keep` a job, it
 * returns one to run next, or NULL. */
struct job *strands_release(struct worker *self, struct progress *progress, int64_t count, bool may_keep);

/* For an open run of `plan`. True if the lookout is now a watcher, or else its node has ended and has passed
 * on any failure. */
bool lookout_watch(struct lookout *lookout, struct plan *plan);

/* For a lookout whose task has an edge for it: watches, or clears that edge, and then frees the lookout. */
void lookout_advance(struct lookout *lookout, struct worker *self);

#endif
