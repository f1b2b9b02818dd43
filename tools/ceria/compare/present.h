/* The ways to show an experiment. The last three are DocumentWriters, whose subject it is. */
#ifndef CERIA_COMPARE_PRESENT_H
#define CERIA_COMPARE_PRESENT_H

#include "experiment.h"
#include "output/table.h"

/* A sentence on each line, for free(). */
char *conclusion_of(const Experiment *experiment);

/* Calls `show` with the table of all settings. */
void show_table(FILE *out, const Experiment *experiment, void (*show)(FILE *out, const Table *table));

/* Calls `show` with each sentence that goes under the table. */
void show_notes(FILE *out, const Experiment *experiment,
                void (*show)(FILE *out, const char *note, bool is_bad));

/* The program and its arguments, as a shell would take them. For free(). */
char *quoted_program(const Experiment *experiment);

void write_csv(FILE *out, const void *subject);
void write_json(FILE *out, const void *subject);
void write_page(FILE *out, const void *subject);

#endif
