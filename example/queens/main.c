#include "common/options.h"
#include "common/timing.h"
#include "search.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void print_board(const Solutions *solutions, int side) {
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            printf("%c%c", column == solutions->columns[row] ? 'Q' : '.', column + 1 < side ? ' ' : '\n');
}

int main(int argc, char **argv) {
    int side = 12;
    bool stops_at_first = false;
    double seconds = INFINITY;
    const example_option own[] = {
        {"size", "N", "squares on a side (default: 12)", 1, MAX_SIDE, .integer = &side},
        {"first", NULL, "print one solution, and stop", .flag = &stops_at_first},
        {"limit", "SECONDS", "give up after this long, on a backend with workers", 0, 1e9, .real = &seconds},
        {0},
    };
    ce_options options = {0};
    parse_command_line(
        argc, argv,
        &(example_command){.summary = "Counts the ways to place N queens on a board of N by N.",
                           .options = own},
        &options);

    TaskManager *tm = NULL;
    if (ce_open(&tm, &options) != CE_OK)
        errx(EXIT_FAILURE, "%s", ce_error(NULL));
    if (isfinite(seconds) && ce_get_info(tm).spes == 0)
        usage_error("--limit needs workers, and the %s backend has none", ce_get_info(tm).backend);
    Solutions solutions;
    double start_ms = now_ms();
    HTask search = spawn_queens(tm, side, stops_at_first, &solutions);
    if (ce_wait_within(search, seconds) == CE_ERR_TIMEOUT)
        ce_cancel(search);
    ce_status status = ce_wait(search);
    double elapsed_ms = now_ms() - start_ms;
    if (status == CE_ERR_CANCELLED)
        warnx("gave up after %g seconds", seconds);
    else if (status != CE_OK)
        warnx("%s", ce_error(tm));
    if (ce_close(tm) != CE_OK) /* it writes the trace, if one is asked for */
        errx(EXIT_FAILURE, "%s", ce_error(NULL));
    if (status != CE_OK)
        return EXIT_FAILURE;

    if (stops_at_first && solutions.count > 0)
        print_board(&solutions, side);
    else
        printf("%d queens: %" PRIu64 " solutions\n", side, solutions.count);
    if (fflush(stdout) != 0)
        err(EXIT_FAILURE, "cannot write the result");
    fprintf(stderr, "%.2f ms\n", elapsed_ms);
    return EXIT_SUCCESS;
}
