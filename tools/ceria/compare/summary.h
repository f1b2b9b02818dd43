/* Reads what the program's managers wrote to CERIA_SUMMARY. */
#ifndef CERIA_COMPARE_SUMMARY_H
#define CERIA_COMPARE_SUMMARY_H

#include "experiment.h"

/* Adds up the managers that took the setting, and notes their policy and device in it. If there is none, it
 * fails with the setting's problem. It changes `text`. */
bool read_summaries(char *text, Setting *setting, Sample *sample);

#endif
