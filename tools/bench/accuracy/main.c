/* bench_accuracy: ceria replay's predictions for cholesky, beside real runs. tools/bench/replay/accuracy
 * starts it in a scratch folder, with both programs on the PATH. */
#include "common/rounds.h"
#include "common/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PREDICTED, MEASURED, ERROR, STEPS };
enum { FIRST_COUNT = 4, MOST_COUNTS = 64 };

static const char *options;
static double predicted_ms, measured_ms; /* the latest */

/* cholesky fails unless its residual is small. */
static double factor(const char *variables, int workers) {
    return number_from("%s cholesky %s --workers %d >/dev/null 2>said || ! cat said >&2 && "
                       "sed -n 's/.*: \\([0-9.]*\\) ms.*/\\1/p' said",
                       variables, options, workers);
}

static double record(void *unused) {
    return factor("CERIA_TRACE=one.json", 1);
}

/* Where there are more CPUs than workers, the program's thread has one of its own. */
static double predict(void *state) {
    int workers = *(const int *)state;
    return predicted_ms =
               number_from("ceria replay --workers %d %s --csv predicted.csv one.json >/dev/null && "
                           "awk -F, 'NR == 2 { print $3 / 1e6 }' predicted.csv",
                           workers, workers < cpu_count() ? "--spare-core" : "");
}

static double measure(void *workers) {
    return measured_ms = factor("", *(const int *)workers);
}

static double percent_error(void *unused) {
    return 100 * (predicted_ms / measured_ms - 1);
}

int main(int argc, char **argv) {
    require(argc > FIRST_COUNT && argc <= FIRST_COUNT + MOST_COUNTS,
            "usage: ROUNDS TOLERANCE OPTIONS WORKERS...");
    int rounds = (int)strtol(argv[1], NULL, 10), counts = argc - FIRST_COUNT, workers[MOST_COUNTS];
    require(rounds > 0, "ROUNDS is a number from 1");
    options = argv[3];
    static double (*const steps[STEPS])(void *state) = {predict, measure, percent_error};
    static Entrant entrants[1 + MOST_COUNTS * STEPS] = {{.measure = record}};
    for (int i = 0; i < counts; i++) {
        workers[i] = (int)strtol(argv[FIRST_COUNT + i], NULL, 10);
        for (int step = 0; step < STEPS && workers[i] <= cpu_count(); step++)
            entrants[1 + i * STEPS + step] = (Entrant){.measure = steps[step], .state = &workers[i]};
    }
    race_heats(entrants, 1 + (size_t)counts * STEPS, 1, rounds); /* heats of one keep their order */

    printf("cholesky %s: medians of %d rounds on %d CPUs\n", options, rounds, cpu_count());
    printf("%7s %13s %12s %7s  %s\n", "Workers", "Predicted ms", "Measured ms", "Error", "Least to most");
    bool is_close = true;
    for (int i = 0; i < counts; i++) {
        const Entrant *e = &entrants[1 + i * STEPS];
        if (e->samples == 0)
            printf("%7d  not measured: too few CPUs\n", workers[i]);
        else
            printf("%7d %13.1f %12.1f %+6.1f%%  %+.1f%% to %+.1f%%\n", workers[i], e[PREDICTED].time.value,
                   e[MEASURED].time.value, e[ERROR].time.value, e[ERROR].least, e[ERROR].most);
        is_close &= fabs(e[ERROR].time.value) <= strtod(argv[2], NULL);
    }
    return is_close ? EXIT_SUCCESS : EXIT_FAILURE;
}
