/* Chooses the layout of a graph's plan, by how long its tasks and its runs have taken. It is arithmetic
 * alone. */
#ifndef CORE_RECORDED_TEMPO_H
#define CORE_RECORDED_TEMPO_H

#include "core/recorded/plan.h"

/* A period is some runs under one plan, the last of which has its steps timed. */
struct tempo {
    int workers;
    int64_t *costs, *samples;                /* of each task: the less of its last two times, and the last */
    int64_t sampled_ns;                      /* the sum of the samples */
    int64_t planned_ns;                      /* that of the costs when the plan was made, */
    int64_t first_ns;                        /* and after its first period */
    int64_t busy_ns;                         /* in all the periods */
    int64_t period_ns, period_runs, periods; /* the last counts those under this plan */
    int64_t plan_ns;                         /* of the periods of its trial */
    int64_t previous_run_ns;                 /* the mean in the period before */
    int64_t best_run_ns;                     /* and the least in any under this plan */
    bool weighs; /* see plan_order; only times that have come twice count for that */
    struct trial {
        int64_t run_ns;       /* 0 if it is not known */
        int64_t stands_until; /* on `busy_ns` */
    } trials[PLAN_LAYOUTS];
};

/* For a zeroed struct. False if memory runs out; close it even so. */
bool tempo_open(struct tempo *tempo, uint32_t tasks, int workers);
void tempo_close(struct tempo *tempo);

void tempo_note_run(struct tempo *tempo, int64_t ns);

/* Whether the next run should end the period. */
bool tempo_wants_times(const struct tempo *tempo, const struct plan *plan);

/* Ends the period. True if a new plan should be made, with that layout; tempo_note_plan must then follow. */
bool tempo_review(struct tempo *tempo, const struct plan *plan, uint32_t tasks, enum plan_layout *layout);
void tempo_note_plan(struct tempo *tempo);

#endif
