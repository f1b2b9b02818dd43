/* Runs the members of cohorts: leases, merging and ending. Any thread may call these. */
#ifndef CORE_COHORT_LEASE_H
#define CORE_COHORT_LEASE_H

#include "core/graph/edges.h"
#include "core/memory/directory.h"

/* For a ready task with LEASE_SEAT. It takes all its leases or none, so members cannot deadlock. If true, it
 * has its own seat again, and the caller dispatches it. If not, lease_end will pass it to a receiver. */
bool lease_take(struct ce_task *task);

/* Where jobs go that become ready. */
struct outlet {
    struct graph *graph;
    job_receiver *receive;
    void *context;
};

/* In place of graph_end, for a member whose body and post have run. It may come back as a JOB_MERGE. */
void lease_end(struct ce_task *task, const struct outlet *outlet);

/* Runs such a job, on a CPU worker. `directory` is NULL where the host's is the only memory. */
void lease_merge(struct ce_task *task, const struct outlet *outlet, struct directory *directory);

#endif
