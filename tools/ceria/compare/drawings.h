/* The figures on an experiment's page. They leave out the settings that failed or differ. */
#ifndef CERIA_COMPARE_DRAWINGS_H
#define CERIA_COMPARE_DRAWINGS_H

#include "experiment.h"

#include <stdio.h>

/* Each writes a section, or nothing if no setting has the figures for it. */
void write_scaling(FILE *out, const Experiment *experiment);
void write_breakdown(FILE *out, const Experiment *experiment);

#endif
