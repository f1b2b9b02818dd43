/* A cohort is consecutive tasks that commute on the same bytes, or reduce into them in the same way. Its
 * members wait for the earlier users of those bytes, the gates, but not for each other. Later users wait for
 * its closer, a join of all the members.
 *
 * A ready member needs a lease before it runs. Commuting members share one, for the bytes themselves.
 * Reducing members get one for each worker: with the bytes themselves if those are free, or else with a
 * private copy. They end as if they had been a chain: each once its copy is merged, and in the order of their
 * spawns. So a wait for the last one gives the total. */
#ifndef CORE_COHORT_COHORT_H
#define CORE_COHORT_COHORT_H

#include "core/graph/scope.h"
#include "core/task/access.h"

enum { MAX_GATES = 4 };

/* What a task must have in common with a cohort to join it, and what it then waits for. */
struct charter {
    struct footprint footprint;
    struct entry_mode mode;
    uint32_t gate_count;
    HTask gates[MAX_GATES];
};

/* It lives in its closer's details, and so outlasts its members. */
struct cohort {
    struct lock lock; /* a thread that takes several goes by address */
    uint32_t free_leases;
    struct job *first_parked, *last_parked; /* ready members that lack a lease */
    /* These are for a reduction. */
    bool may_merge;              /* the earlier users have ended */
    bool is_output_leased;       /* a member works in place */
    struct copy *idle_copies;    /* which hold what is not merged yet */
    struct membership *unmerged; /* the members whose results those are */
    struct membership *newest;   /* NULL once it has ended */
    /* What may be spent on costly copies: the least work of the members, and the time that some were parked.
     */
    int64_t credit_ns, parked_since_ns;

    /* Only the scope's owner writes the rest. */
    _Alignas(FALSE_SHARING_BYTES) struct charter charter;
    uint32_t leases;
    int64_t copy_ns; /* to make and merge one; 0 if that is too little to matter */
    int16_t merging_seat;
    struct ce_task *closer;
    _Alignas(FALSE_SHARING_BYTES) uint32_t member_count;
    HTask latest_member;
};

/* One output of one task. */
struct membership {
    struct cohort *cohort; /* NULL for a reduction that has nobody before it, and is an ordinary writer */
    struct ce_task *task;
    uint32_t output;
    bool must_merge, is_in_place;
    struct copy *copy;
    struct membership *next, *next_unmerged;
    struct charter *charter; /* in place of a cohort's */
};

/* A task's details have this, or a closer's the cohort. */
struct memberships {
    uint32_t count;
    bool has_leases;
    /* What keeps it from ending: its own run and, for each reduction, the merge and the member before it. */
    _Atomic uint32_t holds;
    struct membership at[]; /* by the cohort's address */
};

static inline struct memberships *memberships_of(const struct ce_task *task) {
    return task->details->cohort_state;
}

static inline bool cohort_reduces(const struct cohort *cohort) {
    return !cohort->charter.mode.commutes;
}

static inline bool task_may_join_cohorts(const struct ce_task *task) {
    return task->details && (task->details->options.commutes || task->details->options.reduces);
}

/* In place of regions_infer, for such a task. `width` is how many
 * tasks can run at once; with 1, reductions are ordinary writers. */
void cohort_infer(struct spawner *spawner, struct ce_task *task, int width);

#endif
