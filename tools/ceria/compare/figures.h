/* What a setting's runs add up to. A figure that does not apply is NAN. */
#ifndef CERIA_COMPARE_FIGURES_H
#define CERIA_COMPARE_FIGURES_H

#include "experiment.h"

typedef enum Verdict { REFERENCE, AGREES, UNCHECKED, DIFFERS, FAILED } Verdict;
Verdict verdict_of(const Experiment *experiment, const Setting *setting);
const char *verdict_name(Verdict verdict);

typedef struct Figures {
    Sample median;            /* times are medians; counts are those of the run in the middle */
    double least_ns, most_ns; /* of the work */
    double spread;            /* their difference, over the median */
    double speed_up;          /* over the reference, unless its result differs */
    double threads;           /* workers times ranks */
    double efficiency;        /* speed-up for each thread, where no device helps */
} Figures;
Figures figures_of(const Experiment *experiment, const Setting *setting);

/* Whether it has times that count: its work took some, and its result does not differ. */
bool is_timed(const Setting *setting);

typedef struct Place {
    const Setting *setting;
    double ns;                /* the median that it is ranked by */
    double least_ns, most_ns; /* of the work */
} Place;

/* The timed settings, the fastest first. The caller frees the array. */
typedef struct Ranking {
    Place *at;
    size_t count;
} Ranking;
Ranking rank_settings(const Experiment *experiment, enum Measure time);

#endif
