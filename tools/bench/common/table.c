#include "table.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { LABEL_WIDTH = 34 };

void print_heading(const char *title, const char *const *names) {
    static bool is_explained;
    if (!is_explained)
        printf("Each median is followed by its interquartile range. A lead under 1 means that a peer is "
               "ahead.\n");
    is_explained = true;
    printf("\n%-*s", LABEL_WIDTH, title);
    for (; *names; names++)
        printf(" %16s", *names);
    printf("    lead  target\n");
}

static void print_figure(TableRow row, Figure time) {
    double value = row.amount > 0  ? row.amount / time.value
                   : row.scale > 0 ? row.scale * time.value
                                   : time.value;
    printf(" %10.*f %4.0f%%", value < 1 ? 3 : 2, value, 100 * time.spread);
}

void print_row(TableRow row, const char *label, ...) {
    va_list arguments;
    va_start(arguments, label);
    int width = printf("  ");
    width += vprintf(label, arguments);
    va_end(arguments);
    printf("%*s", width < LABEL_WIDTH ? LABEL_WIDTH - width : 0, "");
    for (const Entrant *e = row.entrants; e < row.entrants + row.count; e++)
        if (e->samples > 0)
            print_figure(row, e->time);
        else
            printf(" %16s", "not run");
    if (!isnan(row.lead))
        printf(" %7.3f", row.lead);
    if (!isnan(row.lead) && row.target > 0)
        printf("  >= %.2f %s", row.target, row.lead >= row.target ? "met" : "MISSED");
    printf("\n");
    fflush(stdout);
}

void print_threads(const Entrant *entrants, size_t count) {
    enum { LEAST_MS_FOR_CPU_TIME = 20 }; /* Linux adds other threads' time only at its ticks */
    printf("%-*s", LABEL_WIDTH, "    threads");
    for (const Entrant *e = entrants; e < entrants + count; e++)
        if (e->threads > 0)
            printf(" %10d%6s", e->threads, "");
        else if (e->time.value >= LEAST_MS_FOR_CPU_TIME && e->processor.value > 0)
            printf(" %10.1f %-5s", e->processor.value / e->time.value, "busy");
        else
            printf(" %16s", "");
    printf("\n");
    fflush(stdout);
}
