/* Who runs which of a recorded graph's tasks, and in what order. A plan deals them into strands. A strand is
 * a job that runs its steps in order, run after run, and counts them. Where a step follows one of another
 * strand, it waits for that strand's count. So an edge within a strand costs nothing, and any other a cache
 * miss. */
#ifndef CORE_RECORDED_PLAN_H
#define CORE_RECORDED_PLAN_H

#include "core/recorded/run.h"

enum plan_layout {
    EACH_ALONE,   /* a strand for each task, so that any idle worker takes whichever is ready */
    SIDE_BY_SIDE, /* a strand for each worker */
    ALL_IN_ONE,
    PLAN_LAYOUTS
};

/* In the run with ordinal n, it waits for the count n * length + position. */
struct wait {
    struct progress *progress;
    int32_t length, position;
};

/* A node, or a part of one that is an index space. */
struct step {
    _Alignas(64) struct ce_task *task; /* a copy of its own; NULL for a join */
    const struct wait *waits;
    uint32_t wait_count, node, entrance;
    bool is_handed_out; /* as a job of its own, which the strand then waits for */
    bool is_first_part, is_whole, merges;
    bool borrows_task; /* from the plan that this one is to replace */
    struct piece units;
    char *copy; /* of the reductions, in a part; or NULL */
    int64_t ns; /* in the latest timed run */
};

struct strand {
    struct progress progress;

    /* Whoever has the strand has these. */
    _Alignas(FALSE_SHARING_BYTES) struct step *next, *first, *end;
    struct run *run;
    int64_t ordinal;    /* of that */
    uint32_t waits_met; /* of the next step */
    int seat;           /* where it ran last */
    bool has_woken;     /* another, which may lie in its own thread's queue */
    struct plan *plan;
    struct ce_task *task; /* an errand, by which it is queued */
    struct heir errand;
    struct watcher watcher;
    /* While the next step is handed out. */
    bool is_away;
    struct job away_job;
    int64_t left_ns;
    /* Once the plan is disbanded: its count then, and what stands for its next step in a loose plan. */
    int64_t cut;
    struct strand *successor;
};

struct part_of_node {
    uint32_t strand, position;
};

struct placed_node {
    struct part_of_node *parts;
    uint32_t part_count, most_parts; /* the second: how many of the workers could share it */
    /* An index space that reduces has a copy for each part, and one more part that merges them. */
    bool has_merge;
    char *copies;
};

struct plan {
    struct progress opened; /* how many of its runs are, or have been, open */
    _Alignas(FALSE_SHARING_BYTES) enum plan_layout layout;
    uint32_t strand_count, busy_count; /* all, and those with steps */
    uint32_t node_count;
    size_t step_count;
    struct strand *strands;
    struct step *steps;
    struct wait *waits;
    struct placed_node *nodes;
    struct part_of_node *parts;
    bool borrows_copies;
    bool has_crowded_level; /* with more tasks than strands, where their weights would count */
    /* A strand that finds the flag takes the lock, and learns how far it should have got; see rescue.h. */
    atomic_bool is_disbanded;
    struct lock handover;
};

struct plan_order {
    const struct outline *outline;
    struct ce_task *const *descriptions; /* for each task */
    const int64_t *costs;                /* of each, in nanoseconds; only SIDE_BY_SIDE reads them */
    enum plan_layout layout;
    int workers;
    bool weighs;               /* the tasks of a level by their costs; or else it counts them */
    const struct plan *lender; /* may be NULL: an idle plan whose tasks serve in place of new copies */
    /* For a loose plan, which is EACH_ALONE for one run. It keeps the parts of the plan on which that has
     * begun, and follows the loose plan of the run before. Either may be NULL. */
    bool is_loose;
    const struct plan *begun_on, *before;
};

/* Each step gets a copy of its description, in `scope`. The strands are left for strands_begin. NULL if
 * memory runs out. */
struct plan *plan_create(struct stock *stock, struct scope *scope, const struct plan_order *order);
void plan_destroy(struct plan *plan, struct stock *stock);

/* The plan keeps what it has borrowed, and the lender may then only be destroyed. */
void plan_inherit(struct plan *plan, struct plan *lender);

/* Times that differ by noise would move the cuts from level to level, and the data with them. */
static inline bool costs_are_alike(int64_t most_ns, int64_t total_ns, int64_t count) {
    return (most_ns - MAX_WORTHWHILE_BODY_NS) * count <= 2 * total_ns;
}

/* A copy for a step, or NULL if memory runs out. */
struct ce_task *plan_copy_task(struct stock *stock, struct scope *scope, const struct ce_task *description);

static inline struct step *plan_step(const struct plan *plan, struct part_of_node part) {
    return plan->strands[part.strand].first + part.position;
}

static inline struct step *plan_first_step(const struct plan *plan, uint32_t node) {
    return plan_step(plan, *plan->nodes[node].parts);
}

static inline int32_t strand_length(const struct strand *strand) {
    return (int32_t)(strand->end - strand->first);
}

/* The count of its strand once a step has ended in the run with that ordinal. */
static inline int64_t plan_count_after(const struct plan *plan, struct part_of_node part, int64_t ordinal) {
    return ordinal * strand_length(&plan->strands[part.strand]) + part.position + 1;
}

/* The plan whose counts tell how far a pending run has got, and its ordinal there. NULL before it has any. */
static inline struct plan *plan_of_run(const struct run *run, int64_t *ordinal) {
    struct plan *loose = run->loose_plan, *plan = loose ? loose : run->plan;
    *ordinal = plan && !loose ? run->ordinal : 0;
    return plan;
}

#endif
