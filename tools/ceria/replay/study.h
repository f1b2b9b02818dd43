/* One trace, replayed under each of some policies at each of some numbers of workers. */
#ifndef CERIA_REPLAY_STUDY_H
#define CERIA_REPLAY_STUDY_H

#include "replay.h"
#include "trace/run.h"

typedef struct Study {
    const Run *run;
    Machine machine; /* but for its policy and its workers */
    ARRAY(const ce_policy *) policies;
    ARRAY(int) workers;            /* rising */
    ARRAY(Prediction) predictions; /* policy by policy */
} Study;

/* Each takes a Study. */
void study_print(FILE *out, const void *subject);
void study_write_page(FILE *out, const void *subject);
void study_write_plots(FILE *out, const void *subject);
void study_write_csv(FILE *out, const void *subject);

#endif
