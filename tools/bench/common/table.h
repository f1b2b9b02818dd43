/* Prints how the entrants of races compare. */
#ifndef BENCH_COMMON_TABLE_H
#define BENCH_COMMON_TABLE_H

#include "rounds.h"

/* A table has a column for each name up to the NULL, and then Ceria's lead. */
void print_heading(const char *title, const char *const *names);

typedef struct TableRow {
    const Entrant *entrants;
    size_t count;
    double lead, target; /* the least lead that is hoped for, or 0 */
    double scale;        /* multiplies each time; 0 for 1 */
    double amount;       /* if not 0, the row shows rates: this over each time */
} TableRow;

__attribute__((format(printf, 2, 3))) void print_row(TableRow row, const char *label, ...);

/* Goes under a row: each peer's threads, and the CPUs that Ceria kept busy if its runs are long. */
void print_threads(const Entrant *entrants, size_t count);

#endif
