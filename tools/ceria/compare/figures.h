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

#endif
