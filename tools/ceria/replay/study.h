/* One program, replayed under each of some policies on each of some machines. */
#ifndef CERIA_REPLAY_STUDY_H
#define CERIA_REPLAY_STUDY_H

#include "replay.h"
#include "trace/run.h"

/* What a study varies, from the slowest to the quickest. */
typedef enum Dimension { GPUS, RANKS, WORKERS, DIMENSIONS } Dimension;

typedef struct Study {
    const Run *run;
    const Workload *workload;
    Machine machine; /* but for its policy and its counts */
    ARRAY(const ce_policy *) policies;
    ARRAY(int) counts[DIMENSIONS]; /* rising */
    ARRAY(Prediction) predictions; /* policy by policy */
} Study;

/* How many replays it has, and the machine of each. */
uint64_t study_size(const Study *study);
Machine study_machine(const Study *study, uint32_t index);

static inline int study_most(const Study *study, Dimension dimension) {
    return study->counts[dimension].at[study->counts[dimension].count - 1];
}

/* Each takes a Study. */
void study_print(FILE *out, const void *subject);
void study_write_page(FILE *out, const void *subject);
void study_write_plots(FILE *out, const void *subject);
void study_write_csv(FILE *out, const void *subject);

#endif
